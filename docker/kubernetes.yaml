# Three instances of the `watch` example, on a Kafka cluster at kafka:9092:
#   kubectl apply -f docker/kubernetes.yaml
# docs/kubernetes.md says what to change for an application of your own.
apiVersion: v1
kind: Service
metadata:
  name: traffic
spec:
  clusterIP: None
  # Instances ask each other for state, and a restoring one still has a status page.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: traffic
  ports:
    - name: status
      port: 8080
      targetPort: status
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: traffic
spec:
  serviceName: traffic
  replicas: 3
  # Pods start and stop together, but an update still replaces them one at a time.
  podManagementPolicy: Parallel
  updateStrategy:
    type: RollingUpdate
  minReadySeconds: 10
  selector:
    matchLabels:
      app.kubernetes.io/name: traffic
  template:
    metadata:
      labels:
        app.kubernetes.io/name: traffic
    spec:
      # Time for a call in progress to return, and for the last commit.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: traffic
      containers:
        - name: traffic
          image: millrace-examples
          imagePullPolicy: IfNotPresent
          # A number of threads that does not depend on the node keeps each pod's members the same.
          args: [watch, --streamThreads=1]
          env:
            - name: EXAMPLE_BOOTSTRAP_SERVERS
              value: kafka:9092
            - name: EXAMPLE_APPLICATION_ID
              value: traffic
            # The pod's name lasts through a restart, so its tasks wait for it.
            - name: EXAMPLE_INSTANCE_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            # Kafka Streams sets this directory's permissions, which it cannot do to the mount itself.
            - name: EXAMPLE_STATE_DIR
              value: /var/lib/millrace/state
          ports:
            - name: status
              containerPort: 8080
          startupProbe:
            httpGet: {path: /health, port: status}
            periodSeconds: 2
            failureThreshold: 60
          # This passes through a restore or an outage of Kafka, which a restart would not cure.
          livenessProbe:
            httpGet: {path: /health, port: status}
            periodSeconds: 10
            timeoutSeconds: 5
          # An update goes on to the next pod only once this one is at work.
          readinessProbe:
            httpGet: {path: /ready, port: status}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: {cpu: "1", memory: 1280Mi}
            limits: {memory: 1280Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: state, mountPath: /var/lib/millrace}
            # RocksDB and the compression codecs unpack their native libraries here.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: traffic
spec:
  maxUnavailable: 1
  # Otherwise a pod that keeps failing could never be drained from its node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: traffic
