# For a cluster that has the dependencies but not wellframed. From the repository's root:
#   ray job submit --runtime-env infra/runtime-env.yaml -- python jobs/crop_catalog.py SOURCE DEST
# The working folder brings a config file and a model folder along, unless git ignores them.
working_dir: .
py_modules: [pipeline/wellframed]
excludes: [/.git, /benchmarks, /docs, /tests]
