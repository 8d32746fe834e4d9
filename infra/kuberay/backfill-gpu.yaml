# A first run over a large catalogue, on 4 GPUs and 64 CPUs. A retry goes on where it stopped.
# Set the images and the buckets, and give the service account the role in docs/storage.md.
# The GPU nodes need NVIDIA driver 580 or later; docs/deployment.md lists the cards.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: wellframed-backfill
spec:
  entrypoint: >-
    python /opt/wellframed/jobs/crop_catalog.py s3://my-photos s3://my-crops
    --device gpu --workers 64
  shutdownAfterJobFinishes: true
  backoffLimit: 2
  rayClusterSpec:
    rayVersion: "2.61.0"
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}  # the head runs only the driver
      template:
        spec:
          serviceAccountName: wellframed
          containers:
            - name: ray
              image: wellframed:gpu
              resources:
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: workers
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            serviceAccountName: wellframed
            containers:
              - name: ray
                image: wellframed:gpu
                resources:
                  limits: {cpu: "16", memory: 48Gi, nvidia.com/gpu: "1"}
