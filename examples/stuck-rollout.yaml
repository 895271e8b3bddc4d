# The output of kubectl get on the test cluster. To make it again:
#   go run ./test/demo -dump examples/stuck-rollout.yaml
apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "4"
      kubernetes.io/change-cause: 'release 1.9: new session store'
    creationTimestamp: "2027-01-02T10:10:57Z"
    generation: 4
    labels:
      app: app
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:availableReplicas: {}
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:unavailableReplicas: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:12Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubernetes.io/change-cause: {}
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:progressDeadlineSeconds: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:strategy:
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:type: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:ports:
                    .: {}
                    k:{"containerPort":8080,"protocol":"TCP"}:
                      .: {}
                      f:containerPort: {}
                      f:name: {}
                      f:protocol: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:httpGet:
                      .: {}
                      f:path: {}
                      f:port: {}
                      f:scheme: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:nodeSelector: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: scenario
      operation: Update
      time: "2027-01-02T10:11:12Z"
    name: app
    namespace: shop
    resourceVersion: "836"
    uid: 5bc4dd7e-8174-435c-9481-f6833ef6677c
  spec:
    progressDeadlineSeconds: 600
    replicas: 10
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: app
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: app
      spec:
        automountServiceAccountToken: false
        containers:
        - envFrom:
          - configMapRef:
              name: app-config-b9c4t
          image: shop/app:1.9
          imagePullPolicy: IfNotPresent
          name: app
          ports:
          - containerPort: 8080
            name: http
            protocol: TCP
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /healthz
              port: 8080
              scheme: HTTP
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          pool: shop
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 8
    conditions:
    - lastTransitionTime: "2027-01-02T10:10:58Z"
      lastUpdateTime: "2027-01-02T10:10:58Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-02T10:10:57Z"
      lastUpdateTime: "2027-01-02T10:11:12Z"
      message: ReplicaSet "app-8ff778dfb" is progressing.
      reason: ReplicaSetUpdated
      status: "True"
      type: Progressing
    observedGeneration: 4
    readyReplicas: 8
    replicas: 13
    unavailableReplicas: 5
    updatedReplicas: 5
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "10"
      deployment.kubernetes.io/max-replicas: "13"
      deployment.kubernetes.io/revision: "3"
      kubernetes.io/change-cause: 'release 1.8: gift cards'
    creationTimestamp: "2027-01-02T10:11:00Z"
    generation: 6
    labels:
      app: app
      pod-template-hash: 56f7f4c555
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
            f:kubernetes.io/change-cause: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"5bc4dd7e-8174-435c-9481-f6833ef6677c"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:ports:
                    .: {}
                    k:{"containerPort":8080,"protocol":"TCP"}:
                      .: {}
                      f:containerPort: {}
                      f:name: {}
                      f:protocol: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:httpGet:
                      .: {}
                      f:path: {}
                      f:port: {}
                      f:scheme: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:nodeSelector: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:12Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:availableReplicas: {}
          f:fullyLabeledReplicas: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:12Z"
    name: app-56f7f4c555
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: app
      uid: 5bc4dd7e-8174-435c-9481-f6833ef6677c
    resourceVersion: "816"
    uid: 171e0c94-c786-48c8-858f-8abc403277df
  spec:
    replicas: 8
    selector:
      matchLabels:
        app: app
        pod-template-hash: 56f7f4c555
    template:
      metadata:
        labels:
          app: app
          pod-template-hash: 56f7f4c555
      spec:
        automountServiceAccountToken: false
        containers:
        - envFrom:
          - configMapRef:
              name: app-config-b9c4t
          image: shop/app:1.8
          imagePullPolicy: IfNotPresent
          name: app
          ports:
          - containerPort: 8080
            name: http
            protocol: TCP
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /healthz
              port: 8080
              scheme: HTTP
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          pool: shop
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 8
    fullyLabeledReplicas: 8
    observedGeneration: 6
    readyReplicas: 8
    replicas: 8
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "10"
      deployment.kubernetes.io/max-replicas: "13"
      deployment.kubernetes.io/revision: "1"
      kubernetes.io/change-cause: release 1.6
    creationTimestamp: "2027-01-02T10:10:57Z"
    generation: 6
    labels:
      app: app
      pod-template-hash: 5c9f9ff7db
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
            f:kubernetes.io/change-cause: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"5bc4dd7e-8174-435c-9481-f6833ef6677c"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:ports:
                    .: {}
                    k:{"containerPort":8080,"protocol":"TCP"}:
                      .: {}
                      f:containerPort: {}
                      f:name: {}
                      f:protocol: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:httpGet:
                      .: {}
                      f:path: {}
                      f:port: {}
                      f:scheme: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:nodeSelector: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:10:59Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:observedGeneration: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-02T10:10:59Z"
    name: app-5c9f9ff7db
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: app
      uid: 5bc4dd7e-8174-435c-9481-f6833ef6677c
    resourceVersion: "498"
    uid: bd43c575-2374-47f0-a9b3-c91988f4b9fe
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: app
        pod-template-hash: 5c9f9ff7db
    template:
      metadata:
        labels:
          app: app
          pod-template-hash: 5c9f9ff7db
      spec:
        automountServiceAccountToken: false
        containers:
        - envFrom:
          - configMapRef:
              name: app-config-7g2hk
          image: shop/app:1.6
          imagePullPolicy: IfNotPresent
          name: app
          ports:
          - containerPort: 8080
            name: http
            protocol: TCP
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /healthz
              port: 8080
              scheme: HTTP
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          pool: shop
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    observedGeneration: 6
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "10"
      deployment.kubernetes.io/max-replicas: "13"
      deployment.kubernetes.io/revision: "4"
      kubernetes.io/change-cause: 'release 1.9: new session store'
    creationTimestamp: "2027-01-02T10:11:12Z"
    generation: 2
    labels:
      app: app
      pod-template-hash: 8ff778dfb
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
            f:kubernetes.io/change-cause: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"5bc4dd7e-8174-435c-9481-f6833ef6677c"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:ports:
                    .: {}
                    k:{"containerPort":8080,"protocol":"TCP"}:
                      .: {}
                      f:containerPort: {}
                      f:name: {}
                      f:protocol: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:httpGet:
                      .: {}
                      f:path: {}
                      f:port: {}
                      f:scheme: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:nodeSelector: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:12Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:fullyLabeledReplicas: {}
          f:observedGeneration: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: app
      uid: 5bc4dd7e-8174-435c-9481-f6833ef6677c
    resourceVersion: "833"
    uid: de306630-5792-47ad-8068-8122aeebc694
  spec:
    replicas: 5
    selector:
      matchLabels:
        app: app
        pod-template-hash: 8ff778dfb
    template:
      metadata:
        labels:
          app: app
          pod-template-hash: 8ff778dfb
      spec:
        automountServiceAccountToken: false
        containers:
        - envFrom:
          - configMapRef:
              name: app-config-b9c4t
          image: shop/app:1.9
          imagePullPolicy: IfNotPresent
          name: app
          ports:
          - containerPort: 8080
            name: http
            protocol: TCP
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /healthz
              port: 8080
              scheme: HTTP
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          pool: shop
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    fullyLabeledReplicas: 5
    observedGeneration: 2
    replicas: 5
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "10"
      deployment.kubernetes.io/max-replicas: "13"
      deployment.kubernetes.io/revision: "2"
      kubernetes.io/change-cause: 'release 1.7: saved carts'
    creationTimestamp: "2027-01-02T10:10:58Z"
    generation: 10
    labels:
      app: app
      pod-template-hash: bb99cdb58
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
            f:kubernetes.io/change-cause: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"5bc4dd7e-8174-435c-9481-f6833ef6677c"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:ports:
                    .: {}
                    k:{"containerPort":8080,"protocol":"TCP"}:
                      .: {}
                      f:containerPort: {}
                      f:name: {}
                      f:protocol: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:httpGet:
                      .: {}
                      f:path: {}
                      f:port: {}
                      f:scheme: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:nodeSelector: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:06Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:observedGeneration: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:06Z"
    name: app-bb99cdb58
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: app
      uid: 5bc4dd7e-8174-435c-9481-f6833ef6677c
    resourceVersion: "724"
    uid: b37435a2-042c-407a-b8be-19ab65802e78
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: app
        pod-template-hash: bb99cdb58
    template:
      metadata:
        labels:
          app: app
          pod-template-hash: bb99cdb58
      spec:
        automountServiceAccountToken: false
        containers:
        - envFrom:
          - configMapRef:
              name: app-config-b9c4t
          image: shop/app:1.7
          imagePullPolicy: IfNotPresent
          name: app
          ports:
          - containerPort: 8080
            name: http
            protocol: TCP
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /healthz
              port: 8080
              scheme: HTTP
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          pool: shop
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    observedGeneration: 10
    replicas: 0
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:03Z"
    generateName: app-56f7f4c555-
    generation: 1
    labels:
      app: app
      pod-template-hash: 56f7f4c555
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"171e0c94-c786-48c8-858f-8abc403277df"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:03Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.30"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:1e"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:06Z"
    name: app-56f7f4c555-8mp79
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-56f7f4c555
      uid: 171e0c94-c786-48c8-858f-8abc403277df
    resourceVersion: "696"
    uid: 1214e9bf-b723-4cd3-bad7-8728f6dfdc44
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.8
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-3
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:06Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:06Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://3d26277d514272a973de7f861689459071ac9183b8de789e2611bfb53e5e8fb4
      image: docker.io/shop/app:1.8
      imageID: docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:03Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.30
    podIPs:
    - ip: 10.128.0.30
    - ip: fd00:10:244::1:1e
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:03Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:00Z"
    generateName: app-56f7f4c555-
    generation: 1
    labels:
      app: app
      pod-template-hash: 56f7f4c555
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"171e0c94-c786-48c8-858f-8abc403277df"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:00Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.22"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:16"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:03Z"
    name: app-56f7f4c555-djxtb
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-56f7f4c555
      uid: 171e0c94-c786-48c8-858f-8abc403277df
    resourceVersion: "568"
    uid: 78e77e7f-7851-4740-9284-03bf5c97abe2
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.8
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-1
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://777c5dcd17e5442db6a6d75ca88a4ce7f9357acb328a8ffd16da66ef9d48f8fa
      image: docker.io/shop/app:1.8
      imageID: docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:00Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.22
    podIPs:
    - ip: 10.128.0.22
    - ip: fd00:10:244::1:16
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:00Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:00Z"
    generateName: app-56f7f4c555-
    generation: 1
    labels:
      app: app
      pod-template-hash: 56f7f4c555
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"171e0c94-c786-48c8-858f-8abc403277df"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:00Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.23"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:17"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:03Z"
    name: app-56f7f4c555-dpc6f
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-56f7f4c555
      uid: 171e0c94-c786-48c8-858f-8abc403277df
    resourceVersion: "576"
    uid: 078c877e-8249-4894-8309-76a219ef8549
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.8
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-2
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://a2e94fbb4e2a813ce13dff8ce62a8138cffba2c515d5b4bd102c78af5f0b4b6e
      image: docker.io/shop/app:1.8
      imageID: docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:00Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.23
    podIPs:
    - ip: 10.128.0.23
    - ip: fd00:10:244::1:17
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:00Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:00Z"
    generateName: app-56f7f4c555-
    generation: 1
    labels:
      app: app
      pod-template-hash: 56f7f4c555
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"171e0c94-c786-48c8-858f-8abc403277df"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:00Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.24"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:18"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:03Z"
    name: app-56f7f4c555-g7z59
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-56f7f4c555
      uid: 171e0c94-c786-48c8-858f-8abc403277df
    resourceVersion: "571"
    uid: 3f7dde60-4414-49dc-aceb-52809bb74093
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.8
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-3
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://a30df4f9d966c4365860c71f94423a8ed274ae04e072eacc36f56b61f7710714
      image: docker.io/shop/app:1.8
      imageID: docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:00Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.24
    podIPs:
    - ip: 10.128.0.24
    - ip: fd00:10:244::1:18
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:00Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:00Z"
    generateName: app-56f7f4c555-
    generation: 1
    labels:
      app: app
      pod-template-hash: 56f7f4c555
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"171e0c94-c786-48c8-858f-8abc403277df"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:00Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.25"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:19"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:03Z"
    name: app-56f7f4c555-g8x42
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-56f7f4c555
      uid: 171e0c94-c786-48c8-858f-8abc403277df
    resourceVersion: "578"
    uid: f5cb5f2a-8d5c-42ac-8bda-c833b9c5c2e5
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.8
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-2
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:00Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://fca453fca8073bec73c8e7843aba3f8a0ffe4fc921f73ded16ef62394d16d72c
      image: docker.io/shop/app:1.8
      imageID: docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:00Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.25
    podIPs:
    - ip: 10.128.0.25
    - ip: fd00:10:244::1:19
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:00Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:03Z"
    generateName: app-56f7f4c555-
    generation: 1
    labels:
      app: app
      pod-template-hash: 56f7f4c555
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"171e0c94-c786-48c8-858f-8abc403277df"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:03Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.28"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:1c"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:06Z"
    name: app-56f7f4c555-jrrvm
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-56f7f4c555
      uid: 171e0c94-c786-48c8-858f-8abc403277df
    resourceVersion: "693"
    uid: 35930021-51f3-4c3c-a8e6-9adddcb1c149
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.8
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-2
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:06Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:06Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://dca509ab685ae01352cb7c54d9c90bda8d71e2eb4e9c2d0dcea17e5ee0db9d81
      image: docker.io/shop/app:1.8
      imageID: docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:03Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.28
    podIPs:
    - ip: 10.128.0.28
    - ip: fd00:10:244::1:1c
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:03Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:07Z"
    generateName: app-56f7f4c555-
    generation: 1
    labels:
      app: app
      pod-template-hash: 56f7f4c555
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"171e0c94-c786-48c8-858f-8abc403277df"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:07Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.31"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:1f"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:10Z"
    name: app-56f7f4c555-pbsjd
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-56f7f4c555
      uid: 171e0c94-c786-48c8-858f-8abc403277df
    resourceVersion: "761"
    uid: 7c886fb9-638e-4688-9350-c59d2295f964
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.8
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-4
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:07Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:07Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:07Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:10Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:10Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://834e948214d2fbf3373fe28dfd66f981e26dc319d85997ac44c8262832170a36
      image: docker.io/shop/app:1.8
      imageID: docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:07Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.31
    podIPs:
    - ip: 10.128.0.31
    - ip: fd00:10:244::1:1f
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:07Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:03Z"
    generateName: app-56f7f4c555-
    generation: 1
    labels:
      app: app
      pod-template-hash: 56f7f4c555
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"171e0c94-c786-48c8-858f-8abc403277df"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:03Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.29"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:1d"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:06Z"
    name: app-56f7f4c555-rvq4s
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-56f7f4c555
      uid: 171e0c94-c786-48c8-858f-8abc403277df
    resourceVersion: "685"
    uid: efdb7d00-08b3-4b69-b6ad-c3c66f83f129
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.8
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-3
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:03Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:06Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:06Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://b6db9a8d92311cb100920bd01f79f7903cf3d4a97c3c0aa04492fa5d2ed07be0
      image: docker.io/shop/app:1.8
      imageID: docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:03Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.29
    podIPs:
    - ip: 10.128.0.29
    - ip: fd00:10:244::1:1d
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:03Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:12Z"
    generateName: app-8ff778dfb-
    generation: 1
    labels:
      app: app
      pod-template-hash: 8ff778dfb
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"de306630-5792-47ad-8068-8122aeebc694"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:12Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.34"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:22"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb-6kxqq
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-8ff778dfb
      uid: de306630-5792-47ad-8068-8122aeebc694
    resourceVersion: "824"
    uid: bd0b3338-e5c3-4781-997e-9e5d397227e0
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.9
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-2
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      message: 'containers with unready status: [app]'
      reason: ContainersNotReady
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      message: 'containers with unready status: [app]'
      reason: ContainersNotReady
      status: "False"
      type: Ready
    containerStatuses:
    - containerID: containerd://e5de9cf695bd4b0cb84babad88378593499def63c6e02a9eb8284e77ec05bff7
      image: docker.io/shop/app:1.9
      imageID: docker.io/shop/app@sha256:62fdfb87a97b62ac12a2a7a6eca1c041c1af95a1c442c18701d8db54a7940773
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:12Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.34
    podIPs:
    - ip: 10.128.0.34
    - ip: fd00:10:244::1:22
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:12Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:12Z"
    generateName: app-8ff778dfb-
    generation: 1
    labels:
      app: app
      pod-template-hash: 8ff778dfb
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"de306630-5792-47ad-8068-8122aeebc694"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:12Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.36"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:24"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb-brp6w
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-8ff778dfb
      uid: de306630-5792-47ad-8068-8122aeebc694
    resourceVersion: "839"
    uid: 568d8367-f822-4133-a7b9-b22cb4357e69
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.9
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-2
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      message: 'containers with unready status: [app]'
      reason: ContainersNotReady
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      message: 'containers with unready status: [app]'
      reason: ContainersNotReady
      status: "False"
      type: Ready
    containerStatuses:
    - containerID: containerd://e4d9cdb8e23327be50188dbd794726885cc8dedd893bb7abd8d5a02d3f2edd24
      image: docker.io/shop/app:1.9
      imageID: docker.io/shop/app@sha256:62fdfb87a97b62ac12a2a7a6eca1c041c1af95a1c442c18701d8db54a7940773
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:12Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.36
    podIPs:
    - ip: 10.128.0.36
    - ip: fd00:10:244::1:24
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:12Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:12Z"
    generateName: app-8ff778dfb-
    generation: 1
    labels:
      app: app
      pod-template-hash: 8ff778dfb
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"de306630-5792-47ad-8068-8122aeebc694"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:12Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.32"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:20"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb-bx96z
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-8ff778dfb
      uid: de306630-5792-47ad-8068-8122aeebc694
    resourceVersion: "785"
    uid: dafef363-8000-4ce7-9ea6-b64b410bfa0c
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.9
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-3
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      message: 'containers with unready status: [app]'
      reason: ContainersNotReady
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      message: 'containers with unready status: [app]'
      reason: ContainersNotReady
      status: "False"
      type: Ready
    containerStatuses:
    - containerID: containerd://5d8efa30151e7bf7037ceac4069c84e77af12d9a1541d5b7ff26ee39e122dc93
      image: docker.io/shop/app:1.9
      imageID: docker.io/shop/app@sha256:62fdfb87a97b62ac12a2a7a6eca1c041c1af95a1c442c18701d8db54a7940773
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:12Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.32
    podIPs:
    - ip: 10.128.0.32
    - ip: fd00:10:244::1:20
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:12Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:12Z"
    generateName: app-8ff778dfb-
    generation: 1
    labels:
      app: app
      pod-template-hash: 8ff778dfb
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"de306630-5792-47ad-8068-8122aeebc694"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:12Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.35"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:23"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb-jzb8v
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-8ff778dfb
      uid: de306630-5792-47ad-8068-8122aeebc694
    resourceVersion: "834"
    uid: 59f1217a-df0e-4d08-a446-35e9b2e43045
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.9
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-1
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      message: 'containers with unready status: [app]'
      reason: ContainersNotReady
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      message: 'containers with unready status: [app]'
      reason: ContainersNotReady
      status: "False"
      type: Ready
    containerStatuses:
    - containerID: containerd://dbbc2e73cfe4062da6703fe5d899e39cca5858cfae4a14950974ffa29b831268
      image: docker.io/shop/app:1.9
      imageID: docker.io/shop/app@sha256:62fdfb87a97b62ac12a2a7a6eca1c041c1af95a1c442c18701d8db54a7940773
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:12Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.35
    podIPs:
    - ip: 10.128.0.35
    - ip: fd00:10:244::1:23
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:12Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:11:12Z"
    generateName: app-8ff778dfb-
    generation: 1
    labels:
      app: app
      pod-template-hash: 8ff778dfb
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"de306630-5792-47ad-8068-8122aeebc694"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:envFrom: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports:
                .: {}
                k:{"containerPort":8080,"protocol":"TCP"}:
                  .: {}
                  f:containerPort: {}
                  f:name: {}
                  f:protocol: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:httpGet:
                  .: {}
                  f:path: {}
                  f:port: {}
                  f:scheme: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:nodeSelector: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:12Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:hostIP: {}
          f:hostIPs: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.33"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:10:244::1:21"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: kubelet
      operation: Update
      subresource: status
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb-nqldt
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: app-8ff778dfb
      uid: de306630-5792-47ad-8068-8122aeebc694
    resourceVersion: "805"
    uid: 10917ac0-3160-4a78-8b27-335420f8d405
  spec:
    automountServiceAccountToken: false
    containers:
    - envFrom:
      - configMapRef:
          name: app-config-b9c4t
      image: shop/app:1.9
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /healthz
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: shop-node-1
    nodeSelector:
      pool: shop
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      message: 'containers with unready status: [app]'
      reason: ContainersNotReady
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T10:11:12Z"
      message: 'containers with unready status: [app]'
      reason: ContainersNotReady
      status: "False"
      type: Ready
    containerStatuses:
    - containerID: containerd://b2929eb16e94598b2ab3524f35989a5653210a968cf4495ab6c863d5d91e5a90
      image: docker.io/shop/app:1.9
      imageID: docker.io/shop/app@sha256:62fdfb87a97b62ac12a2a7a6eca1c041c1af95a1c442c18701d8db54a7940773
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T10:11:12Z"
    hostIP: 127.0.0.1
    hostIPs:
    - ip: 127.0.0.1
    phase: Running
    podIP: 10.128.0.33
    podIPs:
    - ip: 10.128.0.33
    - ip: fd00:10:244::1:21
    qosClass: BestEffort
    startTime: "2027-01-02T10:11:12Z"
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2027-01-02T10:10:57Z"
    labels:
      app: app
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:internalTrafficPolicy: {}
          f:ports:
            .: {}
            k:{"port":80,"protocol":"TCP"}:
              .: {}
              f:name: {}
              f:port: {}
              f:protocol: {}
              f:targetPort: {}
          f:selector: {}
          f:sessionAffinity: {}
          f:type: {}
      manager: scenario
      operation: Update
      time: "2027-01-02T10:10:57Z"
    name: app
    namespace: shop
    resourceVersion: "234"
    uid: 7158acc3-e37f-4ffe-86a4-7bd896ddd89f
  spec:
    clusterIP: 10.96.81.148
    clusterIPs:
    - 10.96.81.148
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: http
    selector:
      app: app
    sessionAffinity: None
    type: ClusterIP
  status:
    loadBalancer: {}
- apiVersion: v1
  kind: Endpoints
  metadata:
    annotations:
      endpoints.kubernetes.io/last-change-trigger-time: "2027-01-02T10:11:12Z"
    creationTimestamp: "2027-01-02T10:10:57Z"
    labels:
      app: app
      endpoints.kubernetes.io/managed-by: endpoint-controller
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:endpoints.kubernetes.io/last-change-trigger-time: {}
          f:labels:
            .: {}
            f:app: {}
            f:endpoints.kubernetes.io/managed-by: {}
        f:subsets: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:12Z"
    name: app
    namespace: shop
    resourceVersion: "842"
    uid: e539c888-210c-48f0-b7e8-6782e06313cb
  subsets:
  - addresses:
    - ip: 10.128.0.22
      nodeName: shop-node-1
      targetRef:
        kind: Pod
        name: app-56f7f4c555-djxtb
        namespace: shop
        uid: 78e77e7f-7851-4740-9284-03bf5c97abe2
    - ip: 10.128.0.23
      nodeName: shop-node-2
      targetRef:
        kind: Pod
        name: app-56f7f4c555-dpc6f
        namespace: shop
        uid: 078c877e-8249-4894-8309-76a219ef8549
    - ip: 10.128.0.24
      nodeName: shop-node-3
      targetRef:
        kind: Pod
        name: app-56f7f4c555-g7z59
        namespace: shop
        uid: 3f7dde60-4414-49dc-aceb-52809bb74093
    - ip: 10.128.0.25
      nodeName: shop-node-2
      targetRef:
        kind: Pod
        name: app-56f7f4c555-g8x42
        namespace: shop
        uid: f5cb5f2a-8d5c-42ac-8bda-c833b9c5c2e5
    - ip: 10.128.0.28
      nodeName: shop-node-2
      targetRef:
        kind: Pod
        name: app-56f7f4c555-jrrvm
        namespace: shop
        uid: 35930021-51f3-4c3c-a8e6-9adddcb1c149
    - ip: 10.128.0.29
      nodeName: shop-node-3
      targetRef:
        kind: Pod
        name: app-56f7f4c555-rvq4s
        namespace: shop
        uid: efdb7d00-08b3-4b69-b6ad-c3c66f83f129
    - ip: 10.128.0.30
      nodeName: shop-node-3
      targetRef:
        kind: Pod
        name: app-56f7f4c555-8mp79
        namespace: shop
        uid: 1214e9bf-b723-4cd3-bad7-8728f6dfdc44
    - ip: 10.128.0.31
      nodeName: shop-node-4
      targetRef:
        kind: Pod
        name: app-56f7f4c555-pbsjd
        namespace: shop
        uid: 7c886fb9-638e-4688-9350-c59d2295f964
    notReadyAddresses:
    - ip: 10.128.0.32
      nodeName: shop-node-3
      targetRef:
        kind: Pod
        name: app-8ff778dfb-bx96z
        namespace: shop
        uid: dafef363-8000-4ce7-9ea6-b64b410bfa0c
    - ip: 10.128.0.33
      nodeName: shop-node-1
      targetRef:
        kind: Pod
        name: app-8ff778dfb-nqldt
        namespace: shop
        uid: 10917ac0-3160-4a78-8b27-335420f8d405
    - ip: 10.128.0.34
      nodeName: shop-node-2
      targetRef:
        kind: Pod
        name: app-8ff778dfb-6kxqq
        namespace: shop
        uid: bd0b3338-e5c3-4781-997e-9e5d397227e0
    - ip: 10.128.0.35
      nodeName: shop-node-1
      targetRef:
        kind: Pod
        name: app-8ff778dfb-jzb8v
        namespace: shop
        uid: 59f1217a-df0e-4d08-a446-35e9b2e43045
    - ip: 10.128.0.36
      nodeName: shop-node-2
      targetRef:
        kind: Pod
        name: app-8ff778dfb-brp6w
        namespace: shop
        uid: 568d8367-f822-4133-a7b9-b22cb4357e69
    ports:
    - name: http
      port: 8080
      protocol: TCP
- addressType: IPv4
  apiVersion: discovery.k8s.io/v1
  endpoints:
  - addresses:
    - 10.128.0.22
    conditions:
      ready: true
      serving: true
      terminating: false
    nodeName: shop-node-1
    targetRef:
      kind: Pod
      name: app-56f7f4c555-djxtb
      namespace: shop
      uid: 78e77e7f-7851-4740-9284-03bf5c97abe2
  - addresses:
    - 10.128.0.23
    conditions:
      ready: true
      serving: true
      terminating: false
    nodeName: shop-node-2
    targetRef:
      kind: Pod
      name: app-56f7f4c555-dpc6f
      namespace: shop
      uid: 078c877e-8249-4894-8309-76a219ef8549
  - addresses:
    - 10.128.0.24
    conditions:
      ready: true
      serving: true
      terminating: false
    nodeName: shop-node-3
    targetRef:
      kind: Pod
      name: app-56f7f4c555-g7z59
      namespace: shop
      uid: 3f7dde60-4414-49dc-aceb-52809bb74093
  - addresses:
    - 10.128.0.25
    conditions:
      ready: true
      serving: true
      terminating: false
    nodeName: shop-node-2
    targetRef:
      kind: Pod
      name: app-56f7f4c555-g8x42
      namespace: shop
      uid: f5cb5f2a-8d5c-42ac-8bda-c833b9c5c2e5
  - addresses:
    - 10.128.0.28
    conditions:
      ready: true
      serving: true
      terminating: false
    nodeName: shop-node-2
    targetRef:
      kind: Pod
      name: app-56f7f4c555-jrrvm
      namespace: shop
      uid: 35930021-51f3-4c3c-a8e6-9adddcb1c149
  - addresses:
    - 10.128.0.29
    conditions:
      ready: true
      serving: true
      terminating: false
    nodeName: shop-node-3
    targetRef:
      kind: Pod
      name: app-56f7f4c555-rvq4s
      namespace: shop
      uid: efdb7d00-08b3-4b69-b6ad-c3c66f83f129
  - addresses:
    - 10.128.0.30
    conditions:
      ready: true
      serving: true
      terminating: false
    nodeName: shop-node-3
    targetRef:
      kind: Pod
      name: app-56f7f4c555-8mp79
      namespace: shop
      uid: 1214e9bf-b723-4cd3-bad7-8728f6dfdc44
  - addresses:
    - 10.128.0.31
    conditions:
      ready: true
      serving: true
      terminating: false
    nodeName: shop-node-4
    targetRef:
      kind: Pod
      name: app-56f7f4c555-pbsjd
      namespace: shop
      uid: 7c886fb9-638e-4688-9350-c59d2295f964
  - addresses:
    - 10.128.0.32
    conditions:
      ready: false
      serving: false
      terminating: false
    nodeName: shop-node-3
    targetRef:
      kind: Pod
      name: app-8ff778dfb-bx96z
      namespace: shop
      uid: dafef363-8000-4ce7-9ea6-b64b410bfa0c
  - addresses:
    - 10.128.0.33
    conditions:
      ready: false
      serving: false
      terminating: false
    nodeName: shop-node-1
    targetRef:
      kind: Pod
      name: app-8ff778dfb-nqldt
      namespace: shop
      uid: 10917ac0-3160-4a78-8b27-335420f8d405
  - addresses:
    - 10.128.0.34
    conditions:
      ready: false
      serving: false
      terminating: false
    nodeName: shop-node-2
    targetRef:
      kind: Pod
      name: app-8ff778dfb-6kxqq
      namespace: shop
      uid: bd0b3338-e5c3-4781-997e-9e5d397227e0
  - addresses:
    - 10.128.0.35
    conditions:
      ready: false
      serving: false
      terminating: false
    nodeName: shop-node-1
    targetRef:
      kind: Pod
      name: app-8ff778dfb-jzb8v
      namespace: shop
      uid: 59f1217a-df0e-4d08-a446-35e9b2e43045
  - addresses:
    - 10.128.0.36
    conditions:
      ready: false
      serving: false
      terminating: false
    nodeName: shop-node-2
    targetRef:
      kind: Pod
      name: app-8ff778dfb-brp6w
      namespace: shop
      uid: 568d8367-f822-4133-a7b9-b22cb4357e69
  kind: EndpointSlice
  metadata:
    annotations:
      endpoints.kubernetes.io/last-change-trigger-time: "2027-01-02T10:11:12Z"
    creationTimestamp: "2027-01-02T10:10:57Z"
    generateName: app-
    generation: 77
    labels:
      app: app
      endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io
      kubernetes.io/service-name: app
    managedFields:
    - apiVersion: discovery.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:addressType: {}
        f:endpoints: {}
        f:metadata:
          f:annotations:
            .: {}
            f:endpoints.kubernetes.io/last-change-trigger-time: {}
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:endpointslice.kubernetes.io/managed-by: {}
            f:kubernetes.io/service-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"7158acc3-e37f-4ffe-86a4-7bd896ddd89f"}: {}
        f:ports: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:12Z"
    name: app-59b5l
    namespace: shop
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: Service
      name: app
      uid: 7158acc3-e37f-4ffe-86a4-7bd896ddd89f
    resourceVersion: "843"
    uid: 3c2a71d4-8612-405a-8876-ae09945e3a2d
  ports:
  - name: http
    port: 8080
    protocol: TCP
- apiVersion: v1
  data:
    LOG_LEVEL: info
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-02T10:10:57Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:LOG_LEVEL: {}
      manager: scenario
      operation: Update
      time: "2027-01-02T10:10:57Z"
    name: app-config-b9c4t
    namespace: shop
    resourceVersion: "229"
    uid: 21e9c77e-0424-4668-b3e0-3b6cf522f3e8
- apiVersion: v1
  data:
    ca.crt: |
      -----BEGIN CERTIFICATE-----
      MIIDNTCCAh2gAwIBAgIIPI7ktU1DBhkwDQYJKoZIhvcNAQELBQAwIjEgMB4GA1UE
      AwwXMTI3LjAuMC4xLWNhQDE3OTg4ODQ2NTQwHhcNMjcwMTAyMDkxMDU0WhcNMjgw
      MTAyMDkxMDU0WjAfMR0wGwYDVQQDDBQxMjcuMC4wLjFAMTc5ODg4NDY1NDCCASIw
      DQYJKoZIhvcNAQEBBQADggEPADCCAQoCggEBAMgT9t9RC5RT+xtgcshtLCnVTk3X
      ym4BhcDktBybwUPO5hb0At7lXuA1c9vLVJPfaFslBEQZyKG565HsCsJAmc0yaS8r
      LBjPdMtM+V7FmPfi7J/rZR1K4ABhiezOK4vFoU7tprSR3SS0EeY9rLN88g4Qu2yu
      qAoRgxfM1yZ+whFD3xsCvyNwVeXWvzhA75uAHgwAVCQbAkHz60gGIWLdciJRdqMs
      uCW7acMcsNcgNWHM2E1fuObsDFAxeJ8ZXfhCpKu8hJIPE+YX5hT55XfJq0bKgCbC
      X4891Xi734jyR+ztHG4vA8dFL2D21DMMy6ReKO1zsWlhhl4fIb8yezjpcwkCAwEA
      AaNyMHAwDgYDVR0PAQH/BAQDAgWgMBMGA1UdJQQMMAoGCCsGAQUFBwMBMAwGA1Ud
      EwEB/wQCMAAwHwYDVR0jBBgwFoAUZyZv3ovfFBc1KRJOckCZUAEKrqwwGgYDVR0R
      BBMwEYIJbG9jYWxob3N0hwR/AAABMA0GCSqGSIb3DQEBCwUAA4IBAQARnCr04T/k
      xrddOGbuwwDoc0geWF4nu8sSUDhAebrAlfxCMcjEe2dM3XXUXtFcPDjmhH5LO+hu
      /p/AY45q+Js0a4n6BlSa+m0W0I5ytpP0sMa7VACCXwZD4DIIJlKqMrhF+Z5yV2yO
      dAnrVwASJiUftgEo4G3mUbB+XEBhdVvy5MUUzlGuT8/H0RIjGuNj8NzNSX8UTphQ
      g3XOdQwb+n0nyrLhY2NvLhERUeiSKx28CTNY/Lt6iiEtl1e4zqRU59ItAbf68gE6
      kZNGCukez7O64eLF0Hdw8dNF5f4ogKAQdDrE4sjvohcI5l7dV7LKw07ucc/CucKQ
      lxaGN849jTz/
      -----END CERTIFICATE-----
      -----BEGIN CERTIFICATE-----
      MIIDCDCCAfCgAwIBAgIITXwZp89+ZocwDQYJKoZIhvcNAQELBQAwIjEgMB4GA1UE
      AwwXMTI3LjAuMC4xLWNhQDE3OTg4ODQ2NTQwHhcNMjcwMTAyMDkxMDU0WhcNMjgw
      MTAyMDkxMDU0WjAiMSAwHgYDVQQDDBcxMjcuMC4wLjEtY2FAMTc5ODg4NDY1NDCC
      ASIwDQYJKoZIhvcNAQEBBQADggEPADCCAQoCggEBAMx4/Ohj0OPZH2gzQI6+jiUl
      W6Y5VNQ7SIVYe0uGypvIQuvHoepSP6xuzNwZZ28lJ7VafBD+x7ur1U79tu3a6izB
      h/b1vw+DUglPIxTr7z+NpWWcy02/ScZGSYW5CG0uu+ArTZ5Pk1B3Pj0yJp4YJHk3
      rm7+jycKv5E4KwRpthY3FLDHHjCFYGX3wLNNfzTZZdtAJDnWMbl99AzSmswDwBx9
      NyqUzmuNb4m0WZSeNJ8VhLSvtqiG1C/EyMZOAWxiDAqO9In6toOye/5q0Ai27LsL
      J/CeCABJH8VTz+jnsQyUbPTgyKYqZbV4yL/AM5vVcWpIjEULjp/sb+1Xz/RjGGsC
      AwEAAaNCMEAwDgYDVR0PAQH/BAQDAgKkMA8GA1UdEwEB/wQFMAMBAf8wHQYDVR0O
      BBYEFGcmb96L3xQXNSkSTnJAmVABCq6sMA0GCSqGSIb3DQEBCwUAA4IBAQA3FoFn
      uq2BIm7UToGk91llhwGSs7dtd/X2LCwSSQrh5kCdNdVuLGAWvntJb02YxhqZc8N6
      DM7DGQBQpHK+m5l7NjYEBJ9dMkF0tdIsIwlRdChUfKFWLXg5TRGS7/ewkLM3tAQk
      6YBWZR3b3M9NiHO7HsqX0wpFe1Y4U9Cvyhx0jXU5YNVD7fxmUa0wSwOxiDJehYGh
      xWwEh6iXsSZXeNv38BQk8VoEWTAF78GAeXV2u2kG/OvVYR/oSw4GvIF3n/wNkXVj
      dmG1FjtrOK6bY2RFwqlC+cuBtLsFQSirw6LIM873Ety2vRBG/o3YauLqa/OLmq7d
      TeS9mHz/iLgN6QCA
      -----END CERTIFICATE-----
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Contains a CA bundle that can be used to verify the
        kube-apiserver when using internal endpoints such as the internal service
        IP or kubernetes.default.svc. No other usage is guaranteed across distributions
        of Kubernetes clusters.
    creationTimestamp: "2027-01-02T10:10:57Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:ca.crt: {}
        f:metadata:
          f:annotations:
            .: {}
            f:kubernetes.io/description: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:10:57Z"
    name: kube-root-ca.crt
    namespace: shop
    resourceVersion: "215"
    uid: 68b48491-3afe-4060-87b7-57fccdb6203d
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2027-01-02T10:10:57Z"
    name: default
    namespace: shop
    resourceVersion: "216"
    uid: c69f42af-9457-4097-8e45-4596c9506478
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      node.alpha.kubernetes.io/ttl: "0"
    creationTimestamp: "2027-01-02T10:10:57Z"
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/os: linux
      disk: ssd
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: shop-node-1
      kubernetes.io/os: linux
      pool: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:disk: {}
            f:kubernetes.io/arch: {}
            f:kubernetes.io/hostname: {}
            f:kubernetes.io/os: {}
            f:pool: {}
      manager: kubelet
      operation: Update
      time: "2027-01-02T10:10:57Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:node.alpha.kubernetes.io/ttl: {}
          f:labels:
            f:beta.kubernetes.io/arch: {}
            f:beta.kubernetes.io/os: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:06Z"
    name: shop-node-1
    resourceVersion: "767"
    uid: be419965-b336-4675-abf1-67effb58979d
  spec: {}
  status:
    addresses:
    - address: 127.0.0.1
      type: InternalIP
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T10:10:57Z"
      lastTransitionTime: "2027-01-02T10:10:57Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    images:
    - names:
      - docker.io/shop/app@sha256:c6ae5195884a4bb3a1ccb954bd53760440fd1063a2558b88b9d9de803a3fe169
      - docker.io/shop/app:1.6
      sizeBytes: 50331648
    - names:
      - docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      - docker.io/shop/app:1.8
      sizeBytes: 50331648
    - names:
      - docker.io/shop/app@sha256:62fdfb87a97b62ac12a2a7a6eca1c041c1af95a1c442c18701d8db54a7940773
      - docker.io/shop/app:1.9
      sizeBytes: 50331648
    - names:
      - docker.io/shop/web@sha256:8e8ec680388727949a0c6a776177209682e7c340127318277be3fff5f5b7ffab
      - docker.io/shop/web:3.1
      sizeBytes: 50331648
    - names:
      - docker.io/shop/web@sha256:e543bd1080c4bc4626b93fc294f5501dd24083266e18ddc147c74ad8927791ab
      - docker.io/shop/web:3.2
      sizeBytes: 50331648
    - names:
      - docker.io/shop/checkout@sha256:17ad3c71865ed10e82a946b28699e5b754ac04ee0b34099024dd172dfdb088eb
      - docker.io/shop/checkout:2.3
      sizeBytes: 50331648
    - names:
      - docker.io/shop/payments@sha256:b8396d37fd1597760886435f96451c939502a25d83d3d483f85223f823e518af
      - docker.io/shop/payments:5.0
      sizeBytes: 50331648
    - names:
      - docker.io/shop/gateway@sha256:647d4c20a01fa341ab170d5266a24bc4f10ef98f6961a0244ccdca2e35264c8a
      - docker.io/shop/gateway:1.14
      sizeBytes: 50331648
    - names:
      - docker.io/shop/search@sha256:35c76c09ce90d9cc50f81390d5fb499d1a1f40fcf8741f9538d9877e4c6b2c00
      - docker.io/shop/search:0.9
      sizeBytes: 50331648
    - names:
      - docker.io/shop/catalog@sha256:c3727661f830d1e871ebd73d7affaa49df8746ec538e9e69ae14ecb0a5d70ce4
      - docker.io/shop/catalog:7.2
      sizeBytes: 50331648
    - names:
      - docker.io/library/postgres@sha256:6f81ee4a2e4d523d5ce141fb68ab7f6bdf6a1b8dda9a3b77182863fe02e7dc0d
      - docker.io/library/postgres:17.2
      sizeBytes: 50331648
    - names:
      - docker.io/shop/disk-monitor@sha256:552e1cbd0477a6802da100bb6f1da51112dd0ef9d8cebbc165d40c112ad58587
      - docker.io/shop/disk-monitor:1.4
      sizeBytes: 50331648
    - names:
      - docker.io/shop/app@sha256:75e4cebd217cd703fa7ce0c6c6b46ec7eb3960145aa41638c0f668ec4614db63
      - docker.io/shop/app:1.7
      sizeBytes: 50331648
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      node.alpha.kubernetes.io/ttl: "0"
    creationTimestamp: "2027-01-02T10:10:57Z"
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/os: linux
      disk: ssd
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: shop-node-2
      kubernetes.io/os: linux
      pool: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:disk: {}
            f:kubernetes.io/arch: {}
            f:kubernetes.io/hostname: {}
            f:kubernetes.io/os: {}
            f:pool: {}
      manager: kubelet
      operation: Update
      time: "2027-01-02T10:10:57Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:node.alpha.kubernetes.io/ttl: {}
          f:labels:
            f:beta.kubernetes.io/arch: {}
            f:beta.kubernetes.io/os: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:06Z"
    name: shop-node-2
    resourceVersion: "769"
    uid: 8a0df239-e6b5-4746-85ad-9b82db44ec28
  spec: {}
  status:
    addresses:
    - address: 127.0.0.1
      type: InternalIP
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T10:10:57Z"
      lastTransitionTime: "2027-01-02T10:10:57Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    images:
    - names:
      - docker.io/shop/app@sha256:c6ae5195884a4bb3a1ccb954bd53760440fd1063a2558b88b9d9de803a3fe169
      - docker.io/shop/app:1.6
      sizeBytes: 50331648
    - names:
      - docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      - docker.io/shop/app:1.8
      sizeBytes: 50331648
    - names:
      - docker.io/shop/app@sha256:62fdfb87a97b62ac12a2a7a6eca1c041c1af95a1c442c18701d8db54a7940773
      - docker.io/shop/app:1.9
      sizeBytes: 50331648
    - names:
      - docker.io/shop/web@sha256:8e8ec680388727949a0c6a776177209682e7c340127318277be3fff5f5b7ffab
      - docker.io/shop/web:3.1
      sizeBytes: 50331648
    - names:
      - docker.io/shop/web@sha256:e543bd1080c4bc4626b93fc294f5501dd24083266e18ddc147c74ad8927791ab
      - docker.io/shop/web:3.2
      sizeBytes: 50331648
    - names:
      - docker.io/shop/checkout@sha256:17ad3c71865ed10e82a946b28699e5b754ac04ee0b34099024dd172dfdb088eb
      - docker.io/shop/checkout:2.3
      sizeBytes: 50331648
    - names:
      - docker.io/shop/payments@sha256:b8396d37fd1597760886435f96451c939502a25d83d3d483f85223f823e518af
      - docker.io/shop/payments:5.0
      sizeBytes: 50331648
    - names:
      - docker.io/shop/gateway@sha256:647d4c20a01fa341ab170d5266a24bc4f10ef98f6961a0244ccdca2e35264c8a
      - docker.io/shop/gateway:1.14
      sizeBytes: 50331648
    - names:
      - docker.io/shop/search@sha256:35c76c09ce90d9cc50f81390d5fb499d1a1f40fcf8741f9538d9877e4c6b2c00
      - docker.io/shop/search:0.9
      sizeBytes: 50331648
    - names:
      - docker.io/shop/catalog@sha256:c3727661f830d1e871ebd73d7affaa49df8746ec538e9e69ae14ecb0a5d70ce4
      - docker.io/shop/catalog:7.2
      sizeBytes: 50331648
    - names:
      - docker.io/library/postgres@sha256:6f81ee4a2e4d523d5ce141fb68ab7f6bdf6a1b8dda9a3b77182863fe02e7dc0d
      - docker.io/library/postgres:17.2
      sizeBytes: 50331648
    - names:
      - docker.io/shop/disk-monitor@sha256:552e1cbd0477a6802da100bb6f1da51112dd0ef9d8cebbc165d40c112ad58587
      - docker.io/shop/disk-monitor:1.4
      sizeBytes: 50331648
    - names:
      - docker.io/shop/app@sha256:75e4cebd217cd703fa7ce0c6c6b46ec7eb3960145aa41638c0f668ec4614db63
      - docker.io/shop/app:1.7
      sizeBytes: 50331648
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      node.alpha.kubernetes.io/ttl: "0"
    creationTimestamp: "2027-01-02T10:10:57Z"
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/os: linux
      disk: ssd
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: shop-node-3
      kubernetes.io/os: linux
      pool: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:disk: {}
            f:kubernetes.io/arch: {}
            f:kubernetes.io/hostname: {}
            f:kubernetes.io/os: {}
            f:pool: {}
      manager: kubelet
      operation: Update
      time: "2027-01-02T10:10:57Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:node.alpha.kubernetes.io/ttl: {}
          f:labels:
            f:beta.kubernetes.io/arch: {}
            f:beta.kubernetes.io/os: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:06Z"
    name: shop-node-3
    resourceVersion: "771"
    uid: 7f5ec473-3de9-45ba-8b9f-935b38ed6e2f
  spec: {}
  status:
    addresses:
    - address: 127.0.0.1
      type: InternalIP
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T10:10:57Z"
      lastTransitionTime: "2027-01-02T10:10:57Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    images:
    - names:
      - docker.io/shop/app@sha256:c6ae5195884a4bb3a1ccb954bd53760440fd1063a2558b88b9d9de803a3fe169
      - docker.io/shop/app:1.6
      sizeBytes: 50331648
    - names:
      - docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      - docker.io/shop/app:1.8
      sizeBytes: 50331648
    - names:
      - docker.io/shop/app@sha256:62fdfb87a97b62ac12a2a7a6eca1c041c1af95a1c442c18701d8db54a7940773
      - docker.io/shop/app:1.9
      sizeBytes: 50331648
    - names:
      - docker.io/shop/web@sha256:8e8ec680388727949a0c6a776177209682e7c340127318277be3fff5f5b7ffab
      - docker.io/shop/web:3.1
      sizeBytes: 50331648
    - names:
      - docker.io/shop/web@sha256:e543bd1080c4bc4626b93fc294f5501dd24083266e18ddc147c74ad8927791ab
      - docker.io/shop/web:3.2
      sizeBytes: 50331648
    - names:
      - docker.io/shop/checkout@sha256:17ad3c71865ed10e82a946b28699e5b754ac04ee0b34099024dd172dfdb088eb
      - docker.io/shop/checkout:2.3
      sizeBytes: 50331648
    - names:
      - docker.io/shop/payments@sha256:b8396d37fd1597760886435f96451c939502a25d83d3d483f85223f823e518af
      - docker.io/shop/payments:5.0
      sizeBytes: 50331648
    - names:
      - docker.io/shop/gateway@sha256:647d4c20a01fa341ab170d5266a24bc4f10ef98f6961a0244ccdca2e35264c8a
      - docker.io/shop/gateway:1.14
      sizeBytes: 50331648
    - names:
      - docker.io/shop/search@sha256:35c76c09ce90d9cc50f81390d5fb499d1a1f40fcf8741f9538d9877e4c6b2c00
      - docker.io/shop/search:0.9
      sizeBytes: 50331648
    - names:
      - docker.io/shop/catalog@sha256:c3727661f830d1e871ebd73d7affaa49df8746ec538e9e69ae14ecb0a5d70ce4
      - docker.io/shop/catalog:7.2
      sizeBytes: 50331648
    - names:
      - docker.io/library/postgres@sha256:6f81ee4a2e4d523d5ce141fb68ab7f6bdf6a1b8dda9a3b77182863fe02e7dc0d
      - docker.io/library/postgres:17.2
      sizeBytes: 50331648
    - names:
      - docker.io/shop/disk-monitor@sha256:552e1cbd0477a6802da100bb6f1da51112dd0ef9d8cebbc165d40c112ad58587
      - docker.io/shop/disk-monitor:1.4
      sizeBytes: 50331648
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      node.alpha.kubernetes.io/ttl: "0"
    creationTimestamp: "2027-01-02T10:11:06Z"
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: shop-node-4
      kubernetes.io/os: linux
      pool: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:kubernetes.io/arch: {}
            f:kubernetes.io/hostname: {}
            f:kubernetes.io/os: {}
            f:pool: {}
      manager: kubelet
      operation: Update
      time: "2027-01-02T10:11:06Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:node.alpha.kubernetes.io/ttl: {}
          f:labels:
            f:beta.kubernetes.io/arch: {}
            f:beta.kubernetes.io/os: {}
        f:spec:
          f:taints: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-02T10:11:11Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:unschedulable: {}
      manager: scenario
      operation: Update
      time: "2027-01-02T10:11:11Z"
    name: shop-node-4
    resourceVersion: "773"
    uid: b9592a7e-5baa-422b-b069-7e63836e66fc
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      timeAdded: "2027-01-02T10:11:11Z"
    unschedulable: true
  status:
    addresses:
    - address: 127.0.0.1
      type: InternalIP
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T10:11:06Z"
      lastTransitionTime: "2027-01-02T10:11:06Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    images:
    - names:
      - docker.io/shop/app@sha256:957c0bb141275eb8549432b93d0bb451d3d052d08753cb7c31e73850836ea94d
      - docker.io/shop/app:1.8
      sizeBytes: 50331648
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
kind: List
metadata:
  resourceVersion: ""
---
apiVersion: v1
items:
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2027-01-02T10:11:12Z"
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: app-8ff778dfb-6kxqq
    namespace: shop
    uid: bd0b3338-e5c3-4781-997e-9e5d397227e0
  kind: Event
  lastTimestamp: "2027-01-02T10:11:12Z"
  message: 'Readiness probe failed: HTTP probe failed with statuscode: 503'
  metadata:
    creationTimestamp: "2027-01-02T10:11:12Z"
    generateName: app-8ff778dfb-6kxqq.x
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:metadata:
          f:generateName: {}
        f:reason: {}
        f:source:
          f:component: {}
          f:host: {}
        f:type: {}
      manager: scenario
      operation: Update
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb-6kxqq.xldctr
    namespace: shop
    resourceVersion: "830"
    uid: deaad10f-f417-4339-96e9-dd9d9d04ac2e
  reason: Unhealthy
  reportingComponent: ""
  reportingInstance: ""
  source:
    component: kubelet
    host: shop-node-2
  type: Warning
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2027-01-02T10:11:12Z"
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: app-8ff778dfb-brp6w
    namespace: shop
    uid: 568d8367-f822-4133-a7b9-b22cb4357e69
  kind: Event
  lastTimestamp: "2027-01-02T10:11:12Z"
  message: 'Readiness probe failed: HTTP probe failed with statuscode: 503'
  metadata:
    creationTimestamp: "2027-01-02T10:11:12Z"
    generateName: app-8ff778dfb-brp6w.x
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:metadata:
          f:generateName: {}
        f:reason: {}
        f:source:
          f:component: {}
          f:host: {}
        f:type: {}
      manager: scenario
      operation: Update
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb-brp6w.xb8z8p
    namespace: shop
    resourceVersion: "841"
    uid: 3165bb5d-6c82-4755-90e3-51bf434380b1
  reason: Unhealthy
  reportingComponent: ""
  reportingInstance: ""
  source:
    component: kubelet
    host: shop-node-2
  type: Warning
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2027-01-02T10:11:12Z"
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: app-8ff778dfb-bx96z
    namespace: shop
    uid: dafef363-8000-4ce7-9ea6-b64b410bfa0c
  kind: Event
  lastTimestamp: "2027-01-02T10:11:12Z"
  message: 'Readiness probe failed: HTTP probe failed with statuscode: 503'
  metadata:
    creationTimestamp: "2027-01-02T10:11:12Z"
    generateName: app-8ff778dfb-bx96z.x
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:metadata:
          f:generateName: {}
        f:reason: {}
        f:source:
          f:component: {}
          f:host: {}
        f:type: {}
      manager: scenario
      operation: Update
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb-bx96z.x7nqrj
    namespace: shop
    resourceVersion: "797"
    uid: ad50d81a-75e3-4f9b-8eed-cca0ba35a568
  reason: Unhealthy
  reportingComponent: ""
  reportingInstance: ""
  source:
    component: kubelet
    host: shop-node-3
  type: Warning
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2027-01-02T10:11:12Z"
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: app-8ff778dfb-jzb8v
    namespace: shop
    uid: 59f1217a-df0e-4d08-a446-35e9b2e43045
  kind: Event
  lastTimestamp: "2027-01-02T10:11:12Z"
  message: 'Readiness probe failed: HTTP probe failed with statuscode: 503'
  metadata:
    creationTimestamp: "2027-01-02T10:11:12Z"
    generateName: app-8ff778dfb-jzb8v.x
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:metadata:
          f:generateName: {}
        f:reason: {}
        f:source:
          f:component: {}
          f:host: {}
        f:type: {}
      manager: scenario
      operation: Update
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb-jzb8v.xvgmtv
    namespace: shop
    resourceVersion: "837"
    uid: 28434be4-0171-4ce0-a440-87b8432e305f
  reason: Unhealthy
  reportingComponent: ""
  reportingInstance: ""
  source:
    component: kubelet
    host: shop-node-1
  type: Warning
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2027-01-02T10:11:12Z"
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: app-8ff778dfb-nqldt
    namespace: shop
    uid: 10917ac0-3160-4a78-8b27-335420f8d405
  kind: Event
  lastTimestamp: "2027-01-02T10:11:12Z"
  message: 'Readiness probe failed: HTTP probe failed with statuscode: 503'
  metadata:
    creationTimestamp: "2027-01-02T10:11:12Z"
    generateName: app-8ff778dfb-nqldt.x
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:metadata:
          f:generateName: {}
        f:reason: {}
        f:source:
          f:component: {}
          f:host: {}
        f:type: {}
      manager: scenario
      operation: Update
      time: "2027-01-02T10:11:12Z"
    name: app-8ff778dfb-nqldt.xngpf9
    namespace: shop
    resourceVersion: "808"
    uid: 1743824c-ab8a-41d5-8141-643d6ba0937a
  reason: Unhealthy
  reportingComponent: ""
  reportingInstance: ""
  source:
    component: kubelet
    host: shop-node-1
  type: Warning
kind: List
metadata:
  resourceVersion: ""
---
apiVersion: v1
items:
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2027-01-02T10:10:57Z"
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            .: {}
            k:{"uid":"be419965-b336-4675-abf1-67effb58979d"}: {}
        f:spec:
          f:holderIdentity: {}
          f:leaseDurationSeconds: {}
          f:renewTime: {}
      manager: kubelet
      operation: Update
      time: "2027-01-02T10:13:30Z"
    name: shop-node-1
    namespace: kube-node-lease
    ownerReferences:
    - apiVersion: v1
      kind: Node
      name: shop-node-1
      uid: be419965-b336-4675-abf1-67effb58979d
    resourceVersion: "927"
    uid: 31a11a5c-91e4-462c-a201-e2cfdae95f96
  spec:
    holderIdentity: shop-node-1
    leaseDurationSeconds: 40
    renewTime: "2027-01-02T10:13:30.074383Z"
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2027-01-02T10:10:57Z"
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            .: {}
            k:{"uid":"8a0df239-e6b5-4746-85ad-9b82db44ec28"}: {}
        f:spec:
          f:holderIdentity: {}
          f:leaseDurationSeconds: {}
          f:renewTime: {}
      manager: kubelet
      operation: Update
      time: "2027-01-02T10:13:30Z"
    name: shop-node-2
    namespace: kube-node-lease
    ownerReferences:
    - apiVersion: v1
      kind: Node
      name: shop-node-2
      uid: 8a0df239-e6b5-4746-85ad-9b82db44ec28
    resourceVersion: "926"
    uid: 77d5556d-9e70-4c5d-8428-9dd702be2fa1
  spec:
    holderIdentity: shop-node-2
    leaseDurationSeconds: 40
    renewTime: "2027-01-02T10:13:30.072988Z"
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2027-01-02T10:10:57Z"
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            .: {}
            k:{"uid":"7f5ec473-3de9-45ba-8b9f-935b38ed6e2f"}: {}
        f:spec:
          f:holderIdentity: {}
          f:leaseDurationSeconds: {}
          f:renewTime: {}
      manager: kubelet
      operation: Update
      time: "2027-01-02T10:13:30Z"
    name: shop-node-3
    namespace: kube-node-lease
    ownerReferences:
    - apiVersion: v1
      kind: Node
      name: shop-node-3
      uid: 7f5ec473-3de9-45ba-8b9f-935b38ed6e2f
    resourceVersion: "925"
    uid: 4ae5a881-f3bd-41d2-bf4c-92dbea87525a
  spec:
    holderIdentity: shop-node-3
    leaseDurationSeconds: 40
    renewTime: "2027-01-02T10:13:30.070849Z"
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2027-01-02T10:11:06Z"
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            .: {}
            k:{"uid":"b9592a7e-5baa-422b-b069-7e63836e66fc"}: {}
        f:spec:
          f:holderIdentity: {}
          f:leaseDurationSeconds: {}
          f:renewTime: {}
      manager: kubelet
      operation: Update
      time: "2027-01-02T10:12:52Z"
    name: shop-node-4
    namespace: kube-node-lease
    ownerReferences:
    - apiVersion: v1
      kind: Node
      name: shop-node-4
      uid: b9592a7e-5baa-422b-b069-7e63836e66fc
    resourceVersion: "908"
    uid: 446b573b-883a-4208-bbed-bfa99ea1c33b
  spec:
    holderIdentity: shop-node-4
    leaseDurationSeconds: 40
    renewTime: "2027-01-02T10:12:52.995196Z"
kind: List
metadata:
  resourceVersion: ""
