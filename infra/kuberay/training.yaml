# Training on 2 GPUs. The claim is a ReadWriteMany volume: data sets in, the model's folder out.
# The GPU nodes need NVIDIA driver 580 or later; docs/deployment.md lists the cards.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: wellframed-training
spec:
  entrypoint: >-
    python /opt/wellframed/jobs/train_cropper.py /data/crops.parquet --out /data/models/mine
    --device gpu --workers 2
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
              image: wellframed:gpu
              resources:
                limits: {cpu: "2", memory: 8Gi}
              volumeMounts: [{name: data, mountPath: /data}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: wellframed-training}}]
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
                image: wellframed:gpu
                resources:
                  limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
                volumeMounts: [{name: data, mountPath: /data}]
            volumes: [{name: data, persistentVolumeClaim: {claimName: wellframed-training}}]
