# Set the image and CALLGATE_UPSTREAM below, and then:
#   kubectl create secret generic callgate --from-literal=token="$(openssl rand -hex 32)"
#   kubectl apply -f docker/kubernetes.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: callgate}
data:
  policy.yaml: |
    default: deny
    tools:
      echo: {rate_limit: 60/minute}
---
apiVersion: v1
kind: Service
metadata: {name: callgate}
spec:
  selector: {app: callgate}
  ports: [{name: mcp, port: 8080, targetPort: mcp}]
---
# Keeps other pods from going round callgate. Put your server's labels here.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: only-through-callgate}
spec:
  podSelector:
    matchLabels: {app: my-server}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: callgate}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: callgate}
spec:
  # More need CALLGATE_STATE_DSN, to share their limits. Each keeps its own audit log.
  replicas: 1
  serviceName: callgate
  selector:
    matchLabels: {app: callgate}
  template:
    metadata:
      labels: {app: callgate}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: callgate
          image: callgate:0.2.0
          env:
            - {name: CALLGATE_NAME, value: example}
            - {name: CALLGATE_UPSTREAM, value: "http://my-server:3001/mcp"}
            - {name: CALLGATE_TOKEN_FILE, value: /run/secrets/callgate/token}
          ports: [{name: mcp, containerPort: 8080}]
          readinessProbe:
            httpGet: {path: /readyz, port: mcp}
          livenessProbe:
            httpGet: {path: /healthz, port: mcp}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # Without subPath, so that a changed policy arrives and is reloaded.
            - {name: policy, mountPath: /etc/callgate, readOnly: true}
            - {name: token, mountPath: /run/secrets/callgate, readOnly: true}
            - {name: state, mountPath: /var/lib/callgate}
      volumes:
        - {name: policy, configMap: {name: callgate}}
        - {name: token, secret: {secretName: callgate}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
