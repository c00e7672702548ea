# Three replicas of the router behind nginx. Build the image from the Dockerfile, push it, and set its name below. Then:
#
#   kubectl create secret generic socratic-shell --from-literal=SOCRATIC_SHELL_TOKEN="$(openssl rand -hex 24)"
#   kubectl apply -f kubernetes.yaml
#
# Clients use http://socratic-shell/mcp. To let them in from outside, put an Ingress or a Gateway with TLS before that Service.
apiVersion: v1
kind: ConfigMap
metadata:
  name: socratic-shell
data:
  # Edits apply without a restart. The Secret holds the variables that this names.
  socratic.toml: |
    [backends]
    docs = { url = "https://mcp.example.com/mcp" }

    [profiles.reader]
    deny = ["*__delete_*"]
    token = "${READER_TOKEN}"
  # As docs/nginx.conf, which gives the reasons. "resolve" needs nginx 1.27.3 or later. Set your namespace in the name.
  nginx.conf: |
    resolver kube-dns.kube-system.svc.cluster.local valid=2s;
    upstream socratic_shell {
        zone socratic_shell 64k;
        hash $http_authorization consistent;
        server socratic-shell-0.socratic-shell-replicas.default.svc.cluster.local:8080 resolve fail_timeout=5s;
        server socratic-shell-1.socratic-shell-replicas.default.svc.cluster.local:8080 resolve fail_timeout=5s;
        server socratic-shell-2.socratic-shell-replicas.default.svc.cluster.local:8080 resolve fail_timeout=5s;
        keepalive 64;
        keepalive_timeout 60s;
    }
    server {
        listen 8080;
        client_max_body_size 64m;
        location / {
            proxy_pass http://socratic_shell;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
            proxy_set_header Host $http_host;
            proxy_next_upstream error timeout;
            proxy_connect_timeout 2s;
            proxy_read_timeout 90s;
            proxy_buffering off;
        }
    }
---
# A StatefulSet, so that a replica comes back under the name that its tokens hash to.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: socratic-shell
spec:
  replicas: 3
  serviceName: socratic-shell-replicas
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: socratic-shell }
  template:
    metadata:
      labels: { app: socratic-shell }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30 # more than --drain-timeout
      securityContext: { runAsNonRoot: true, fsGroup: 1000 }
      containers:
        - name: router
          image: socratic-shell
          args: [serve, --http, "0.0.0.0:8080", --config, /config/socratic.toml]
          envFrom:
            - secretRef: { name: socratic-shell }
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          resources:
            requests: { cpu: 100m, memory: 256Mi } # backends that are programs run in this container too
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /config, readOnly: true }
            - { name: home, mountPath: /data }
      volumes:
        - name: config
          configMap: { name: socratic-shell }
        - name: home # the saved catalog and the logs
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: socratic-shell-replicas
spec:
  clusterIP: None
  selector: { app: socratic-shell }
  ports:
    - { name: http, port: 8080 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: socratic-shell
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: socratic-shell }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: socratic-shell-balancer
spec:
  replicas: 2
  selector:
    matchLabels: { app: socratic-shell-balancer }
  template:
    metadata:
      labels: { app: socratic-shell-balancer }
    spec:
      automountServiceAccountToken: false
      containers:
        - name: nginx
          image: nginxinc/nginx-unprivileged:1.28
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            tcpSocket: { port: http }
          volumeMounts:
            - { name: config, mountPath: /etc/nginx/conf.d, readOnly: true }
      volumes:
        - name: config
          configMap:
            name: socratic-shell
            items: [{ key: nginx.conf, path: default.conf }]
---
apiVersion: v1
kind: Service
metadata:
  name: socratic-shell
spec:
  selector: { app: socratic-shell-balancer }
  ports:
    - { name: http, port: 80, targetPort: http }
