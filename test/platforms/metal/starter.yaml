name: null
kubernetesVersion: 1.34.3
metal:
  apiAddress: null
  username: ops
  password: { secret: metalPassword }
admin:
  sshPublicKeys: null
addons:
  cloudController: { enabled: false }
