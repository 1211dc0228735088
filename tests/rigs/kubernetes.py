"""A real one-node Kubernetes on an island, with CoreDNS and Traefik as plain processes.

It accepts a NetworkPolicy without enforcing it, and has no metrics API.
"""

import json
import secrets

from rigs.island import ADDRESS

SERVER = f"https://{ADDRESS}:6443"
PODS = "10.78.0.0/24"
SERVICES = "10.79.0.0/24"
INGRESS_PORT = 8080
NODE = "island"

CONTAINERD = """
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "{pause}"
  restrict_oom_score_adj = true
  disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/usr/lib/cni"
  conf_dir = "{folder}/cni"
[plugins."io.containerd.internal.v1.opt"]
  path = "{folder}/opt"
"""

COREFILE = f"""
.:53 {{
    bind {ADDRESS}
    kubernetes cluster.local {{
        kubeconfig kubeconfig admin
    }}
}}
"""

NETWORK = {
    "cniVersion": "0.4.0",
    "name": "pods",
    "plugins": [
        {
            "type": "bridge",
            "bridge": "pods0",
            "isGateway": True,
            "hairpinMode": True,
            "ipam": {"type": "host-local", "subnet": PODS, "routes": [{"dst": "0.0.0.0/0"}]},
        }
    ],
}

KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "cgroupDriver": "cgroupfs",
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "failSwapOn": False,
    "imageGCHighThresholdPercent": 100,
    "evictionHard": {"nodefs.available": "10Mi"},
    "resolvConf": "",
    "clusterDNS": [ADDRESS],
    "clusterDomain": "cluster.local",
    "volumePluginDir": "/var/lib/kubelet/plugins-exec",
    "authentication": {"x509": {"clientCAFile": "tls.crt"}},
    "authorization": {"mode": "AlwaysAllow"},
}


class Kubernetes:
    """`archive` has the node's images, among them `pause`, which only sleeps."""

    def __init__(self, island, tools, archive, pause):
        self.island, self.tools, self.folder = island, tools, island.folder
        self.token = secrets.token_hex(16)
        self.write_identity()
        self.start_runtime(pause)
        self.start_control_plane()
        island.run("ctr", "--namespace=k8s.io", "images", "import", archive)
        self.start_node()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def start(self, name, *arguments):
        self.island.start(self.tools / name, *arguments)

    def kubectl(self, *arguments, **options):
        flags = ["--kubeconfig=kubeconfig", "--cache-dir=kubectl-cache", "--namespace=sherpa"]
        return self.island.run(self.tools / "kubectl", *flags, *arguments, **options)

    def apply(self, *objects):
        items = {"apiVersion": "v1", "kind": "List", "items": objects}
        self.kubectl("apply", "--filename=-", input=json.dumps(items))

    def items(self, kind, *arguments):
        return json.loads(self.kubectl("get", kind, *arguments, "--output=json").stdout)["items"]

    def write_identity(self):
        """One key and one token do for every part."""
        self.island.run(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=island"),
            *("-addext", f"subjectAltName=IP:{ADDRESS}", "-keyout", "tls.key", "-out", "tls.crt"),
        )
        self.write("tokens.csv", f"{self.token},admin,admin,system:masters\n")
        cluster = {"server": SERVER, "certificate-authority": "tls.crt"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "island", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self.token}}],
            "contexts": [{"name": "admin", "context": {"cluster": "island", "user": "admin"}}],
            "current-context": "admin",
        }
        self.write("kubeconfig", config)

    def start_runtime(self, pause):
        self.write("cni/pods.conflist", NETWORK)
        self.write("containerd.toml", CONTAINERD.format(pause=pause, folder=self.folder))
        self.island.start("containerd", "--config=containerd.toml")

    def start_control_plane(self):
        # Its data need not outlive the test, and a busy disk would stall it.
        self.start("etcd", "--data-dir=/run/etcd")
        self.start(
            "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            f"--advertise-address={ADDRESS}",
            f"--service-cluster-ip-range={SERVICES}",
            *("--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key"),
            *("--token-auth-file=tokens.csv", "--authorization-mode=RBAC"),
            f"--service-account-issuer={SERVER}",
            *("--service-account-key-file=tls.crt", "--service-account-signing-key-file=tls.key"),
            *("--kubelet-client-certificate=tls.crt", "--kubelet-client-key=tls.key"),
            "--kubelet-preferred-address-types=InternalIP",
            "--allow-privileged",
        )
        self.island.wait_for(
            lambda: self.kubectl("get", "--raw=/readyz", check=False).returncode == 0, "Kubernetes"
        )
        alone = ["--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0"]
        self.start("kube-scheduler", *alone)
        self.start(
            "kube-controller-manager",
            *alone,
            *("--root-ca-file=tls.crt", "--service-account-private-key-file=tls.key"),
            *("--flex-volume-plugin-dir=/run/flex", "--node-monitor-grace-period=10m"),
        )

    def start_node(self):
        node = ["--kubeconfig=kubeconfig", f"--hostname-override={NODE}"]
        self.write("kubelet.json", KUBELET)
        self.start("kubelet", *node, "--config=kubelet.json", f"--node-ip={ADDRESS}")
        # Zeros keep it from changing the host's connection tracking.
        self.start(
            "kube-proxy",
            *node,
            *("--masquerade-all", f"--cluster-cidr={PODS}", "--oom-score-adj=0"),
            "--conntrack-max-per-core=0",
            *("--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0"),
        )
        self.write("Corefile", COREFILE)
        self.start("coredns")
        self.start(
            "traefik",
            f"--entrypoints.web.address=127.0.0.1:{INGRESS_PORT}",
            f"--providers.kubernetesingress.endpoint={SERVER}",
            f"--providers.kubernetesingress.token={self.token}",
            "--providers.kubernetesingress.certauthfilepath=tls.crt",
            *("--global.checknewversion=false", "--global.sendanonymoususage=false"),
        )
        self.island.wait_for(lambda: self.items("nodes"), "the node")

    def provide_volume(self, name, size):
        """A `local` volume, since fsGroup has no effect on a hostPath one."""
        (self.folder / "volumes" / name).mkdir(parents=True)
        here = {"key": "kubernetes.io/hostname", "operator": "In", "values": [NODE]}
        spec = {
            "capacity": {"storage": size},
            "accessModes": ["ReadWriteOnce"],
            "local": {"path": str(self.folder / "volumes" / name)},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}},
        }
        self.apply(
            {
                "apiVersion": "v1",
                "kind": "PersistentVolume",
                "metadata": {"name": name},
                "spec": spec,
            }
        )
