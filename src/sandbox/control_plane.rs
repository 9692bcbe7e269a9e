//! etcd, the API server and the controller manager, which are stopped with their owner.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::net::TcpSocket;

use super::audit::{self, Audit};
use super::credentials::{ADMIN, Credentials, User};
use super::process::{Folder, Process, tail};
use super::stand_in::StandIn;
use super::{Context, Error, Program, Programs};

/// Long enough for several control planes to start at once on a small, busy machine.
const START_DEADLINE: Duration = Duration::from_secs(180);

/// What ordinary charts need. Nothing here publishes endpoints, so the API server never dials a chart's Service.
const CONTROLLERS: &str = "garbage-collector-controller,namespace-controller,serviceaccount-controller,\
    daemonset-controller,deployment-controller,replicaset-controller,replicationcontroller-controller,\
    statefulset-controller,job-controller,ttl-after-finished-controller,disruption-controller,\
    clusterrole-aggregation-controller,persistentvolumeclaim-protection-controller,\
    persistentvolume-protection-controller";

/// etcd asks for no credentials, so it listens on a socket file in the private folder. It wants the name in this form.
const ETCD_URL: &str = "unix://etcd:0";

/// What reports the status of Pods.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kubelet {
    StandIn,
    Real,
}

/// A cluster with a real API and real controllers.
///
/// Dropping it ends its processes and removes its files. It needs the runtime that started it to keep running.
pub struct ControlPlane {
    kubelet: Kubelet,
    stand_in: Option<StandIn>,
    servers: Mutex<Vec<(Program, Process)>>,
    api_server_path: PathBuf,
    /// Bound but never listening, which keeps the port from everyone but a server that asks for it by number.
    _reservation: TcpSocket,
    address: SocketAddr,
    credentials: Credentials,
    admin: User,
    client: kube::Client,
    folder: Folder,
}

impl ControlPlane {
    /// The programs that [`ControlPlane::start`] runs. It blocks to fetch any that are not at hand.
    pub const PROGRAMS: [Program; 3] = [Program::Etcd, Program::ApiServer, Program::ControllerManager];

    /// Starts a cluster on loopback in which no container runs: see [`super::OUTCOME_ANNOTATION`].
    pub async fn start(programs: &Programs) -> Result<Self, Error> {
        Self::start_at(programs, Ipv4Addr::LOCALHOST, Kubelet::StandIn).await
    }

    /// Starts a cluster with all controllers and no Node, for a real kubelet to join. Its Pods must reach `host`.
    pub async fn start_for_kubelet(programs: &Programs, host: Ipv4Addr) -> Result<Self, Error> {
        Self::start_at(programs, host, Kubelet::Real).await
    }

    async fn start_at(programs: &Programs, host: Ipv4Addr, kubelet: Kubelet) -> Result<Self, Error> {
        let [etcd, api_server, controller_manager] = Self::PROGRAMS.map(|program| programs.get(program));
        let (etcd, api_server_path, controller_manager) = (etcd?, api_server?, controller_manager?);
        let folder = Folder::new().context("cannot make a temporary folder")?;
        let (reservation, address) = reserve_port(host).context(format!("cannot find a free port on {host}"))?;
        let credentials = Credentials::create(folder.path(), address)?;
        fs::write(folder.path().join("audit-policy.json"), audit::policy()).context("cannot write the audit policy")?;
        let admin = credentials.user(ADMIN)?;
        let mut this = Self {
            kubelet,
            stand_in: None,
            servers: Mutex::default(),
            api_server_path,
            _reservation: reservation,
            address,
            client: admin.client().await?,
            admin,
            credentials,
            folder,
        };
        this.start_etcd(&etcd).await?;
        this.start_api_server().await?;
        if kubelet == Kubelet::StandIn {
            this.stand_in = Some(StandIn::start(this.client()).await?);
        }
        this.start_controller_manager(&controller_manager).await?;
        Ok(this)
    }

    /// A client with every right, whose requests stay out of the audit log.
    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    /// The user behind [`ControlPlane::client`].
    pub fn admin(&self) -> &User {
        &self.admin
    }

    /// A user with every right, and a name in the audit log that nobody else has.
    pub fn new_user(&self) -> Result<User, Error> {
        self.credentials.next_user()
    }

    pub fn audit(&self) -> Audit {
        Audit::new(self.folder.path().join("audit.log"), self.client())
    }

    /// The servers that are running, with their process ids.
    pub fn servers(&self) -> Vec<(Program, u32)> {
        self.servers.lock().iter().map(|(program, process)| (*program, process.id())).collect()
    }

    /// Kills the API server. Its data and its port are kept for [`ControlPlane::start_api_server`].
    pub fn stop_api_server(&self) {
        self.servers.lock().retain(|(program, _)| *program != Program::ApiServer);
    }

    /// Kills the controller manager for good. From then on no workload rolls out.
    pub fn stop_controller_manager(&self) {
        self.servers.lock().retain(|(program, _)| *program != Program::ControllerManager);
    }

    /// Starts the API server, in place of any that runs, and waits until it is ready.
    pub async fn start_api_server(&self) -> Result<(), Error> {
        self.stop_api_server();
        let mut command = self.admin.command(&self.api_server_path);
        command.args([
            &format!("--etcd-servers={ETCD_URL}"),
            &format!("--secure-port={}", self.address.port()),
            &format!("--bind-address={}", self.address.ip()),
            &format!("--advertise-address={}", self.address.ip()),
            "--permit-address-sharing",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=accounts.pub",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=evenkeel-sandbox",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--allow-privileged",
            "--audit-policy-file=audit-policy.json",
            "--audit-log-path=audit.log",
            // In megabytes. A mark is an offset into the log, which must therefore never be rotated.
            "--audit-log-maxsize=1000000",
        ]);
        match self.kubelet {
            Kubelet::StandIn => command.args([
                "--endpoint-reconciler-type=none",
                "--enable-aggregator-routing",
                // No kubelet reports, so nothing would take the taint `not-ready` off the Node.
                "--disable-admission-plugins=TaintNodesByCondition",
            ]),
            Kubelet::Real => command.arg("--kubelet-preferred-address-types=InternalIP"),
        };
        self.launch(Program::ApiServer, &mut command)?;
        self.wait_for(Program::ApiServer, async || self.serves("/readyz").await).await
    }

    async fn start_etcd(&self, path: &Path) -> Result<(), Error> {
        let mut command = self.admin.command(path);
        command.args([
            &format!("--listen-client-urls={ETCD_URL}"),
            &format!("--advertise-client-urls={ETCD_URL}"),
            "--listen-peer-urls=unix://etcd-peer:0",
            "--initial-advertise-peer-urls=unix://etcd-peer:0",
            "--initial-cluster=default=unix://etcd-peer:0",
            "--data-dir=etcd-data",
            "--unsafe-no-fsync",
            "--enable-grpc-gateway=false",
            // A lone member elects itself, but only after this time-out.
            "--heartbeat-interval=20",
            "--election-timeout=200",
        ]);
        if cfg!(target_arch = "aarch64") {
            command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
        }
        self.launch(Program::Etcd, &mut command)?;
        let socket = self.folder.path().join(ETCD_URL.trim_start_matches("unix://"));
        self.wait_for(Program::Etcd, async || socket.exists()).await
    }

    async fn start_controller_manager(&self, path: &Path) -> Result<(), Error> {
        let mut command = self.admin.command(path);
        command.arg("--kubeconfig").arg(self.admin.kubeconfig()).args([
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
        ]);
        match self.kubelet {
            Kubelet::StandIn => command.arg(format!("--controllers={CONTROLLERS}")),
            Kubelet::Real => command.args([
                "--root-ca-file=server.crt",
                "--service-account-private-key-file=accounts.key",
                "--flex-volume-plugin-dir=volume-plugins",
            ]),
        };
        self.launch(Program::ControllerManager, &mut command)?;
        let first_work = "/api/v1/namespaces/default/serviceaccounts/default";
        self.wait_for(Program::ControllerManager, async || self.serves(first_work).await).await
    }

    fn log(&self, program: Program) -> PathBuf {
        self.folder.path().join(format!("{}.log", program.file_name()))
    }

    fn launch(&self, program: Program, command: &mut Command) -> Result<(), Error> {
        // Collecting less garbage trades some memory for a quicker start.
        command.current_dir(self.folder.path()).env("GOGC", "200");
        let process = Process::spawn(command, &self.log(program)).context(format!("cannot start {program}"))?;
        self.servers.lock().push((program, process));
        Ok(())
    }

    async fn serves(&self, path: &str) -> bool {
        let Ok(request) = http::Request::get(path).body(kube::client::Body::empty()) else { return false };
        let answer = tokio::time::timeout(Duration::from_secs(10), self.client.send(request)).await;
        matches!(answer, Ok(Ok(response)) if response.status().is_success())
    }

    /// Waits for `awaited` to be ready, and gives up at once when any of the servers has ended.
    async fn wait_for(&self, awaited: Program, is_ready: impl AsyncFn() -> bool) -> Result<(), Error> {
        let deadline = Instant::now() + START_DEADLINE;
        while !is_ready().await {
            for (program, process) in self.servers.lock().iter_mut() {
                if let Some(status) = process.exit_status().context(format!("cannot watch {program}"))? {
                    return Err(Error::new(format!("{program} ended ({status}):\n{}", tail(&self.log(*program)))));
                }
            }
            if Instant::now() > deadline {
                let log = tail(&self.log(awaited));
                return Err(Error::new(format!("{awaited} was not ready after {START_DEADLINE:?}:\n{log}")));
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }
}

fn reserve_port(host: Ipv4Addr) -> std::io::Result<(TcpSocket, SocketAddr)> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((host, 0).into())?;
    let address = socket.local_addr()?;
    Ok((socket, address))
}
