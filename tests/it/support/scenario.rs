//! One test's share of a cluster.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};

use base64::prelude::{BASE64_STANDARD, Engine};
use evenkeel::sandbox::{ControlPlane, Folder, Program};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::cluster::{Cluster, JSON, items};
use super::node::{Node, Sweeper};
use super::remote_mode::{self, RemoteMode};
use super::{Launch, Object, Operator, Output, Refusal, read_documents, run};

/// A namespace and a charts folder on some cluster. Whatever takes no namespace uses this one.
#[derive(Clone)]
pub struct Scenario {
    pub namespace: String,
    pub(super) cluster: Arc<Cluster>,
    pub(super) folder: Arc<Folder>,
    /// The namespaces that the test's operators are confined to; `None` on a cluster of its own.
    pub(super) watched: Option<Arc<Mutex<Vec<String>>>>,
    /// It is there if `cluster` is a second control plane, and not the operator's.
    pub(super) remote_mode: Option<Arc<RemoteMode>>,
    /// It is there if `cluster` is that of the real node.
    sweeper: Option<Arc<Sweeper>>,
}

impl Scenario {
    /// A fresh namespace on the cluster that the tests share.
    #[expect(clippy::new_without_default, reason = "it may start a cluster")]
    pub fn new() -> Self {
        Self::on(Cluster::shared(), RemoteMode::is_on().then(Cluster::shared_remote), Some(Arc::default()))
    }

    /// A fresh namespace on a cluster of the test's own, where operators watch all namespaces.
    pub fn private() -> Self {
        Self::on(Cluster::start().with_crds(), RemoteMode::is_on().then(Cluster::start), None)
    }

    /// As [`Scenario::private`], but Evenkeel's CRDs are not installed.
    pub fn without_crds() -> Self {
        Self::on(Cluster::start(), None, None)
    }

    /// A fresh namespace on the cluster with a real node, which the tests share. Its Pods end with the scenario.
    pub fn on_node() -> Self {
        static CRDS: Once = Once::new();
        CRDS.call_once(|| drop(Node::shared().cluster.clone().with_crds()));
        Self::on_node_without_crds()
    }

    /// As [`Scenario::on_node`], for a test that has the node to itself and installs Evenkeel's CRDs.
    pub fn on_node_without_crds() -> Self {
        let cluster = Node::shared().cluster.clone();
        let namespaces: Arc<Mutex<Vec<String>>> = Arc::default();
        let sweeper = Sweeper { cluster: cluster.clone(), namespaces: namespaces.clone() };
        Self { sweeper: Some(Arc::new(sweeper)), ..Self::on(cluster, None, Some(namespaces)) }
    }

    #[track_caller]
    pub fn node(&self) -> &'static Node {
        assert!(self.sweeper.is_some(), "the scenario was not made with `on_node`");
        Node::shared()
    }

    fn on(home: Arc<Cluster>, remote: Option<Arc<Cluster>>, watched: Option<Arc<Mutex<Vec<String>>>>) -> Self {
        static SCENARIOS: AtomicU64 = AtomicU64::new(0);
        let namespace = format!("t{:03}", SCENARIOS.fetch_add(1, Ordering::Relaxed));
        let remote_mode = remote.clone().map(|remote| Arc::new(RemoteMode::new(home.clone(), remote)));
        let cluster = remote.unwrap_or(home);
        let this =
            Self { namespace, cluster, folder: Arc::new(Folder::new().unwrap()), watched, remote_mode, sweeper: None };
        fs::create_dir(this.charts_dir()).unwrap();
        this.create_namespace();
        this
    }

    /// The same test in another new namespace, `<namespace>-<suffix>`. Operators started later watch it too.
    pub fn another_namespace(&self, suffix: &str) -> Self {
        let other = self.in_namespace(&format!("{}-{suffix}", self.namespace));
        other.create_namespace();
        other
    }

    /// The same test in a namespace that is neither created nor watched, such as `kube-system`.
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..self.clone() }
    }

    /// The same test in the operator's cluster. That is the scenario's, unless the releases go into a second one.
    pub fn home(&self) -> Self {
        let cluster = self.remote_mode.as_ref().map_or(&self.cluster, |mode| &mode.home).clone();
        Self { cluster, remote_mode: None, ..self.clone() }
    }

    fn cluster_for(&self, kind: &str) -> &Arc<Cluster> {
        let mode = self.remote_mode.as_ref().filter(|_| remote_mode::stays_at_home(kind));
        mode.map_or(&self.cluster, |mode| &mode.home)
    }

    /// The Secret with the pin of a release in this namespace.
    pub fn pin(&self, release: &str) -> Object {
        let prefix = match self.remote_mode {
            Some(_) => format!("remote-pin.{}", remote_mode::cluster_name(&self.namespace)),
            None => "pin".into(),
        };
        self.home().object("Secret", &format!("evenkeel.{prefix}.{}.{release}", self.namespace))
    }

    /// How messages name a release in this namespace.
    pub fn release_id(&self, release: &str) -> String {
        match self.remote_mode {
            Some(_) => {
                format!("{}/{release} in the cluster {}", self.namespace, remote_mode::cluster_name(&self.namespace))
            }
            None => format!("{}/{release}", self.namespace),
        }
    }

    /// Creates the namespace and waits for its `default` account, without which it takes no Pod.
    pub fn create_namespace(&self) {
        self.apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}");
        self.object("ServiceAccount", "default").wait_exists();
        if let Some(mode) = &self.remote_mode {
            self.home().apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}");
            mode.add_namespace(&self.namespace);
        }
        if let Some(watched) = &self.watched {
            watched.lock().push(self.namespace.clone());
        }
    }

    /// For outages, on a private cluster, and for clients of one's own. Its futures run in [`super::block_on`].
    pub fn control_plane(&self) -> &ControlPlane {
        &self.cluster.plane
    }

    /// Installs the CRDs of source-controller, kustomize-controller and helm-controller, as the real `flux` prints them.
    pub fn install_flux_crds(&self) {
        let mut export = Command::new(Program::Flux.path().unwrap());
        let all = run(export.args([
            "install",
            "--export",
            "--components=source-controller,kustomize-controller,helm-controller",
        ]))
        .success();
        for mut crd in read_documents(&all).into_iter().filter(|object| object["kind"] == "CustomResourceDefinition") {
            if crd["spec"]["names"]["kind"] == "HelmRelease" {
                // helm-controller 1.6 has these fields, and the CRD that this `flux` prints is older.
                let spec =
                    &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
                spec["upgrade"]["properties"]["chartNameChangeStrategy"] = json!({"type": "string"});
                spec["postRenderStrategy"] = json!({"type": "string"});
                spec["valuesFrom"]["items"]["properties"]["literal"] = json!({"type": "boolean"});
            }
            self.home().apply(&crd.to_string()).wait_condition("Established", "True");
        }
    }

    /// An operator that is ready, with the default flags of [`Launch`].
    pub fn start_operator(&self) -> Operator {
        self.operator().start()
    }

    pub fn operator(&self) -> Launch {
        Launch::new(self)
    }

    /// Applies each document of `yaml`, with `$NS` replaced by the namespace, and returns the last.
    #[track_caller]
    pub fn apply(&self, yaml: &str) -> Object {
        self.try_apply(yaml).unwrap()
    }

    #[track_caller]
    pub fn try_apply(&self, yaml: &str) -> Result<Object, Refusal> {
        let mut last = None;
        for mut document in read_documents(&yaml.replace("$NS", &self.namespace)) {
            if self.remote_mode.is_some() {
                remote_mode::name_kubeconfig(&mut document);
            }
            let cluster = self.cluster_for(document["kind"].as_str().unwrap());
            last = Some(Object::apply(cluster, &self.namespace, &document)?);
        }
        Ok(last.unwrap())
    }

    /// Applies a ChartRelease with that spec.
    #[track_caller]
    pub fn release(&self, name: &str, spec: Value) -> Object {
        let release = json!({"apiVersion": "evenkeel.dev/v1alpha1", "kind": "ChartRelease", "metadata": {"name": name}, "spec": spec});
        self.apply(&release.to_string())
    }

    /// `kind` is `Deployment`, or `example.com/v1/Widget` where another test may have a kind of the same name.
    #[track_caller]
    pub fn object(&self, kind: &str, name: &str) -> Object {
        if self.remote_mode.is_some() && name.starts_with("evenkeel.remote-pin.") {
            return self.home().object(kind, name);
        }
        Object::new(self.cluster_for(kind), kind, &self.namespace, name)
    }

    /// The objects of a kind that match a label selector, which may be empty.
    #[track_caller]
    pub fn list(&self, kind: &str, selector: &str) -> Vec<Value> {
        let query =
            url::form_urlencoded::Serializer::new(String::new()).append_pair("labelSelector", selector).finish();
        let cluster = self.cluster_for(kind);
        let path = format!("{}?{query}", cluster.kind(kind).collection_path(&self.namespace));
        let mut found = items(&cluster.request("GET", &path, JSON, None).unwrap()["items"]).to_vec();
        if self.remote_mode.is_some() && ["Event", "Secret"].contains(&kind) {
            let is_operators = |object: &Value| kind == "Event" || object["type"] == "evenkeel.dev/pin";
            found.extend(self.home().list(kind, selector).into_iter().filter(is_operators));
        }
        found
    }

    /// Helm's records of a release, decoded, oldest first.
    pub fn records(&self, release: &str) -> Vec<Value> {
        let decode = |secret: &Value| {
            let text = BASE64_STANDARD.decode(secret["data"]["release"].as_str().unwrap()).unwrap();
            let packed = BASE64_STANDARD.decode(text).unwrap();
            serde_json::from_reader(std::io::BufReader::new(flate2::read::GzDecoder::new(&packed[..]))).unwrap()
        };
        let mut records: Vec<Value> =
            self.list("Secret", &format!("owner=helm,name={release}")).iter().map(decode).collect();
        records.sort_by_key(|record| record["version"].as_u64());
        records
    }

    /// Helm's records of a release in short, such as `["1 superseded", "2 deployed"]`.
    pub fn revisions(&self, release: &str) -> Vec<String> {
        let short = |record: &Value| format!("{} {}", record["version"], record["info"]["status"].as_str().unwrap());
        self.records(release).iter().map(short).collect()
    }

    /// A command that acts as the administrator.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        self.cluster.plane.admin().command(program.as_ref())
    }

    /// Runs either Helm or kubectl in the namespace. `arguments` are split at white space.
    pub fn run(&self, program: Program, arguments: &str) -> Output {
        let there = if program == Program::Flux { &self.home() } else { self };
        let mut command = there.command(program.path().unwrap());
        run(command.args(["--namespace", &self.namespace]).args(arguments.split_whitespace()))
    }

    /// Runs one of Evenkeel's commands in the namespace, as the administrator. `arguments` are split at white space.
    pub fn evenkeel(&self, arguments: &str) -> Output {
        let mut command = self.home().command(env!("CARGO_BIN_EXE_evenkeel"));
        run(command.args(arguments.split_whitespace()).args(["-n", &self.namespace]))
    }

    pub fn helm4(&self, arguments: &str) -> Output {
        self.run(Program::Helm4, arguments)
    }

    pub fn helm3(&self, arguments: &str) -> Output {
        self.run(Program::Helm3, arguments)
    }

    pub fn kubectl(&self, arguments: &str) -> Output {
        self.run(Program::Kubectl, arguments)
    }

    /// A folder for the test's own files, removed with the scenario.
    /// A kubeconfig with a context of this name for each scenario. If a user is given, each acts as that one.
    pub fn kubeconfig_of(&self, contexts: &[(&str, &Self)], user: Option<&str>) -> PathBuf {
        let mut all = json!({"apiVersion": "v1", "kind": "Config", "current-context": contexts[0].0, "clusters": [], "users": [], "contexts": []});
        for (name, scenario) in contexts {
            let mut own: Value =
                serde_json::from_slice(&fs::read(scenario.control_plane().admin().kubeconfig()).unwrap()).unwrap();
            own["users"][0]["user"]["as"] = user.into();
            own["contexts"][0]["context"] = json!({"cluster": name, "user": name, "namespace": scenario.namespace});
            for list in ["clusters", "users", "contexts"] {
                own[list][0]["name"] = (*name).into();
                all[list].as_array_mut().unwrap().push(own[list][0].take());
            }
        }
        let file = self.scratch().join(format!("{}-{}.kubeconfig", contexts.len(), user.unwrap_or("admin")));
        fs::write(&file, all.to_string()).unwrap();
        file
    }

    pub fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// What the test's operators have as `--charts-dir`.
    pub fn charts_dir(&self) -> PathBuf {
        self.scratch().join("charts")
    }

    /// Puts a new chart into the charts folder, all at once. `files` may hold a Chart.yaml to replace the plain one.
    pub fn chart(&self, name: &str, version: &str, files: &[(&str, &str)]) -> ChartFolder {
        let folder = format!("{name}-{version}");
        let mut chart = ChartFolder { path: self.scratch().join(&folder), scenario: self.clone() };
        chart.write("Chart.yaml", &format!("apiVersion: v2\nname: {name}\nversion: {version}\n"));
        for (file, text) in files {
            chart.write(file, text);
        }
        let staged = std::mem::replace(&mut chart.path, self.charts_dir().join(folder));
        fs::rename(staged, &chart.path).unwrap();
        chart
    }
}

/// A chart on disk. It is displayed as its path, for Helm's command line.
pub struct ChartFolder {
    pub path: PathBuf,
    scenario: Scenario,
}

impl ChartFolder {
    /// Adds or replaces one file in a single step, with `$NS` replaced by the namespace.
    pub fn write(&self, file: &str, text: &str) {
        let (staged, path) = (self.scenario.scratch().join("staged"), self.path.join(file));
        fs::write(&staged, text.replace("$NS", &self.scenario.namespace)).unwrap();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::rename(staged, path).unwrap();
    }
}

impl std::fmt::Display for ChartFolder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.display().fmt(f)
    }
}
