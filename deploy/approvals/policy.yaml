apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: evenkeel-approvals
  labels: {app.kubernetes.io/name: evenkeel}
spec:
  failurePolicy: Fail
  matchConstraints:
    # A watches file may have the operator serve any custom kind.
    resourceRules:
    - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE, DELETE]}
    excludeResourceRules:
    - apiGroups: ["", apps, autoscaling, batch, policy, coordination.k8s.io, discovery.k8s.io, events.k8s.io, networking.k8s.io,
        rbac.authorization.k8s.io, storage.k8s.io, apiextensions.k8s.io, apiregistration.k8s.io]
      apiVersions: ["*"]
      resources: ["*"]
      operations: ["*"]
  matchConditions:
  - name: may-be-guarded
    expression: >-
      request.resource.group == 'evenkeel.dev' || [object, oldObject].exists(it, it != null && has(it.metadata.annotations) &&
      ['evenkeel.dev/approve', 'evenkeel.dev/approved-by', 'evenkeel.dev/policy'].exists(name, name in it.metadata.annotations))
  variables:
  - name: new
    expression: "object != null && has(object.metadata.annotations) ? object.metadata.annotations : {}"
  - name: old
    expression: "oldObject != null && has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {}"
  - name: rights
    expression: >-
      authorizer.group(request.resource.group).resource(request.resource.resource)
      .namespace(has(request.namespace) ? request.namespace : '')
      .name(oldObject != null ? oldObject.metadata.name : object.metadata.name)
  - name: mayApprove
    expression: variables.rights.check('approve').allowed()
  # The operator copies an Istio's approval and its policy to the IstioRevision, and deletes old revisions.
  - name: passesOn
    expression: request.resource.resource == 'istiorevisions' && variables.rights.check('pass-on-approval').allowed()
  - name: approval
    expression: "['evenkeel.dev/approve', 'evenkeel.dev/approved-by'].map(name, name in variables.new ? variables.new[name] : '')"
  - name: oldApproval
    expression: "['evenkeel.dev/approve', 'evenkeel.dev/approved-by'].map(name, name in variables.old ? variables.old[name] : '')"
  - name: approves
    expression: variables.approval != variables.oldApproval && variables.approval != ['', '']
  # The old and the new policy annotation. `evenkeel suspend` puts its field in front of the rest, and that is left out here.
  - name: policies
    expression: >-
      [variables.old, variables.new].map(all, 'evenkeel.dev/policy' in all ? string(all['evenkeel.dev/policy']) : '')
      .map(text, text.startsWith('suspend: true\n') ? text.substring(14) : text.startsWith('{suspend: true, ') ? '{' + text.substring(16) : text)
  - name: upgrades
    expression: "object != null && request.resource.group == 'evenkeel.dev' ? object.?spec.?upgrades.orValue({}) : {}"
  - name: oldUpgrades
    expression: "oldObject != null && request.resource.group == 'evenkeel.dev' ? oldObject.?spec.?upgrades.orValue({}) : {}"
  - name: wasManual
    expression: variables.oldUpgrades.?approval.orValue('') == 'Manual' || variables.policies[0].contains('Manual')
  - name: keepsApproval
    expression: variables.oldUpgrades.?approval.orValue('') != 'Manual' || variables.upgrades.?approval.orValue('') == 'Manual'
  - name: keepsWindows
    expression: >-
      size(variables.oldUpgrades.?windows.orValue([])) == 0 || size(variables.upgrades.?windows.orValue([])) > 0 &&
      variables.upgrades.windows.all(window, window in variables.oldUpgrades.windows)
  - name: keepsStages
    expression: >-
      variables.oldUpgrades.?after.orValue([]).all(old, variables.upgrades.?after.orValue([]).exists(new,
      new.name == old.name && new.?kind == old.?kind &&
      new[?'namespace'] == old[?'namespace'] && new.?kubeConfig == old.?kubeConfig &&
      duration(new.?soak.orValue('0s')) >= duration(old.?soak.orValue('0s')) &&
      old.?values.orValue([]).all(pointer, pointer in new.?values.orValue([]))))
  # An expression can't read YAML, so an annotation with `upgrades` has to keep its text.
  - name: keepsPolicy
    expression: "!variables.policies[0].contains('upgrades') || variables.policies[0] == variables.policies[1]"
  validations:
  - expression: "!variables.approves || variables.mayApprove || variables.passesOn"
    reason: Forbidden
    message: approving takes the verb `approve` on this resource
  - expression: "!variables.approves || variables.approval[1] == request.userInfo.username || variables.passesOn"
    reason: Forbidden
    messageExpression: "'evenkeel.dev/approved-by must be your own name, ' + request.userInfo.username + '; `evenkeel approve` sets it'"
  - expression: >-
      request.operation != 'UPDATE' ||
      variables.keepsApproval && variables.keepsWindows && variables.keepsStages && variables.keepsPolicy ||
      variables.mayApprove || variables.passesOn
    reason: Forbidden
    message: loosening `upgrades`, or changing a policy annotation that has it, takes the verb `approve` on this resource
  # Under RevisionBased, a new version is a first install, which needs no approval.
  - expression: >-
      request.operation != 'UPDATE' || !variables.wasManual || request.resource.resource != 'istios' ||
      object.?spec.?updateStrategy.?type == oldObject.?spec.?updateStrategy.?type || variables.mayApprove
    reason: Forbidden
    message: changing the update strategy of an Istio that needs approvals takes the verb `approve` on it
  # The garbage collector deletes a resource whose owner has gone.
  - expression: >-
      request.operation != 'UPDATE' || !variables.wasManual ||
      object.metadata.?ownerReferences.orValue([]).all(owner, owner in oldObject.metadata.?ownerReferences.orValue([])) ||
      variables.mayApprove || variables.passesOn
    reason: Forbidden
    message: giving an owner to a resource that needs approvals takes the verb `approve` on it
  - expression: >-
      request.operation != 'DELETE' || !variables.wasManual ||
      request.userInfo.username in ['system:kube-controller-manager', 'system:serviceaccount:kube-system:namespace-controller',
      'system:serviceaccount:kube-system:generic-garbage-collector'] || variables.mayApprove || variables.passesOn
    reason: Forbidden
    message: deleting a resource that needs approvals takes the verb `approve` on it
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: evenkeel-approvals
  labels: {app.kubernetes.io/name: evenkeel}
spec:
  policyName: evenkeel-approvals
  validationActions: [Deny]
