# Every night on 16 CPUs. RayCronJob is alpha: it needs KubeRay 1.6 or later, with the feature on.
# Set the images and the buckets, and give the service account the role in docs/storage.md.
apiVersion: ray.io/v1
kind: RayCronJob
metadata:
  name: wellframed-nightly
spec:
  schedule: "0 2 * * *"
  jobTemplate:
    entrypoint: >-
      python /opt/wellframed/jobs/crop_catalog.py s3://my-photos s3://my-crops --workers 16
    shutdownAfterJobFinishes: true
    rayClusterSpec:
      rayVersion: "2.61.0"
      headGroupSpec:
        rayStartParams: {num-cpus: "0"}  # the head runs only the driver
        template:
          spec:
            serviceAccountName: wellframed
            containers:
              - name: ray
                image: wellframed:cpu
                resources:
                  limits: {cpu: "4", memory: 16Gi}
      workerGroupSpecs:
        - groupName: workers
          replicas: 2
          minReplicas: 2
          maxReplicas: 2
          rayStartParams: {}
          template:
            spec:
              serviceAccountName: wellframed
              containers:
                - name: ray
                  image: wellframed:cpu
                  resources:
                    limits: {cpu: "8", memory: 16Gi}
