//! The operator under test: the real binary, with a user of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use evenkeel::sandbox::{Mark, Process, Request, User};
use rustix::process::Signal;

use super::remote_mode::RemoteMode;
use super::{Proxy, Scenario, block_on, retry};

/// How long [`Operator::settle`] waits for timers. That is enough for two of the longest short timers in a row, and for
/// the gaps between retries to outgrow them.
const PATIENCE_WITH_TIMERS: Duration = Duration::from_secs(12);

/// Finds the address of the operator's endpoints in its log.
static LISTENING: LazyLock<regex::Regex> = LazyLock::new(|| {
    let loopback = r"((?:127\.0\.0\.1|\[::1\]):\d+)\D";
    regex::Regex::new(&format!(r"listening.*addr\W+?{loopback}|addr\W+?{loopback}.*listening")).unwrap()
});

/// An operator yet to be started. By default its own namespace, which it trusts, is the scenario's; it reads the
/// scenario's charts folder; and its Lease outlasts the test, however busy the machine is.
pub struct Launch {
    program: PathBuf,
    /// The subcommand, and any arguments that go before the flags.
    words: Vec<String>,
    scenario: Scenario,
    flags: Vec<(String, String)>,
    variables: Vec<(String, String)>,
    is_proxied: bool,
}

impl Launch {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let variables = std::env::var("RUST_LOG").map(|level| ("RUST_LOG".to_owned(), level)).into_iter().collect();
        let program = env!("CARGO_BIN_EXE_evenkeel").into();
        let words = vec!["run".into()];
        let this = Self { program, words, scenario: scenario.clone(), flags: Vec::new(), variables, is_proxied: false }
            .flag("--namespace", &scenario.namespace)
            .flag("--charts-dir", scenario.charts_dir().to_str().unwrap())
            .flag("--http-addr", "127.0.0.1:0")
            .flag("--lease-duration", "1h");
        match &scenario.watched {
            Some(watched) => this.flag("--watch-namespaces", &watched.lock().join(",")),
            None => this,
        }
    }

    /// Sets a flag, in place of any earlier value.
    pub fn flag(mut self, name: &str, value: &str) -> Self {
        self.flags.retain(|(earlier, _)| earlier != name);
        self.flags.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Runs `evenkeel helm-controller` with these arguments, as if its Pod were in the scenario's namespace.
    pub fn as_helm_controller(mut self, arguments: &[&str]) -> Self {
        self.words = ["helm-controller"].iter().chain(arguments).map(|&word| word.into()).collect();
        self.flags.retain(|(name, _)| name != "--namespace");
        let namespace = self.scenario.namespace.clone();
        self.env("RUNTIME_NAMESPACE", &namespace)
    }

    /// Runs another build of the operator, in place of the one under test.
    pub fn program(self, path: &Path) -> Self {
        Self { program: path.into(), ..self }
    }

    /// Runs another maker's controller, with only these arguments. What needs Evenkeel's endpoints then doesn't work.
    pub fn peer(self, path: &Path, arguments: &[&str]) -> Self {
        let (words, namespace) = (arguments.iter().map(|&word| word.into()).collect(), self.scenario.namespace.clone());
        Self { program: path.into(), words, flags: Vec::new(), ..self }.env("RUNTIME_NAMESPACE", &namespace)
    }

    /// Sends its requests through [`Operator::proxy`]. With a second control plane, those are the requests to that one.
    pub fn proxied(self) -> Self {
        Self { is_proxied: true, ..self }
    }

    /// Starts it and waits until it is ready. A second operator of one scenario is a standby replica.
    #[track_caller]
    pub fn start(self) -> Operator {
        let operator = self.spawn();
        operator.wait_ready();
        operator
    }

    /// Starts it and waits for nothing.
    pub fn spawn(self) -> Operator {
        let home = self.scenario.home();
        let remote_mode = self.scenario.remote_mode;
        let user = home.control_plane().new_user().unwrap();
        let mut command = user.command(&self.program);
        command.args(&self.words).args(self.flags.iter().map(|(name, value)| format!("{name}={value}")));
        let proxy = self.is_proxied.then(|| Proxy::start(remote_mode.as_ref().map_or(&user, |mode| &mode.user)));
        if let Some(proxy) = &proxy {
            match &remote_mode {
                Some(mode) => mode.use_kubeconfig(proxy.kubeconfig()),
                None => _ = command.env("KUBECONFIG", proxy.kubeconfig()),
            }
        }
        command.envs(self.variables);
        let log = home.scratch().join(format!("{}.log", user.name()));
        let process = Process::spawn(&mut command, &log).unwrap().into();
        Operator { process, command, log, log_start: 0, proxy, user, scenario: home, remote_mode }
    }
}

/// A running operator. Dropping it kills it, and prints its log if the test is failing.
pub struct Operator {
    process: parking_lot::Mutex<Process>,
    command: Command,
    log: PathBuf,
    /// Where the present process's share of the log begins.
    log_start: usize,
    proxy: Option<Proxy>,
    user: User,
    /// The test in the cluster that the operator runs in.
    scenario: Scenario,
    remote_mode: Option<Arc<RemoteMode>>,
}

impl Operator {
    pub fn id(&self) -> u32 {
        self.process.lock().id()
    }

    #[track_caller]
    pub fn proxy(&self) -> &Proxy {
        self.proxy.as_ref().expect("the operator was not started with `proxied`")
    }

    /// All that it has printed, before restarts too.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_log(&self, text: &str) {
        super::eventually(&format!("{text:?} in the log"), || self.log().contains(text));
    }

    /// The status code and body of `/healthz`, `/readyz` or `/metrics`.
    #[track_caller]
    pub fn http_get(&self, path: &str) -> (u16, String) {
        let address = retry("the operator to listen", || {
            assert!(self.is_running(), "the operator has ended");
            let log = self.log().split_off(self.log_start);
            LISTENING.captures(&log).map(|found| found.extract::<1>().1[0].to_owned()).ok_or_else(String::new)
        });
        block_on(async {
            let client =
                reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(super::DEADLINE).build().unwrap();
            let response = client.get(format!("http://{address}{path}")).send().await.unwrap();
            (response.status().as_u16(), response.text().await.unwrap())
        })
    }

    /// The sample of `/metrics` with that name, labels included, such as `evenkeel_reconciles_total`.
    #[track_caller]
    pub fn metric(&self, name: &str) -> f64 {
        let (_, text) = self.http_get("/metrics");
        let Some(sample) = sample_of(&text, name) else { panic!("no {name} in:\n{text}") };
        sample
    }

    #[track_caller]
    pub fn wait_ready(&self) {
        retry("the operator to be ready", || match self.http_get("/readyz") {
            (200, _) => Ok(()),
            (_, body) => Err(body),
        });
    }

    pub fn is_running(&self) -> bool {
        self.process.lock().exit_status().unwrap().is_none()
    }

    /// `Signal::STOP` freezes it and `Signal::CONT` thaws it.
    pub fn signal(&self, signal: Signal) {
        self.process.lock().signal(signal).unwrap();
    }

    #[track_caller]
    pub fn wait_exit(&self) -> ExitStatus {
        retry("the operator to exit", || self.process.lock().exit_status().unwrap().ok_or_else(String::new))
    }

    /// `kill -9`.
    pub fn kill(&self) {
        self.signal(Signal::KILL);
        self.wait_exit();
    }

    /// SIGTERM, and how it then ended.
    #[track_caller]
    pub fn terminate(&self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.wait_exit()
    }

    /// Kills it if it runs, starts it again as the same user, and waits until it is ready. It may not lead yet.
    #[track_caller]
    pub fn restart(&mut self) {
        self.kill();
        self.hand_back_lease();
        self.log_start = self.log().len();
        self.process = Process::spawn(&mut self.command, &self.log).unwrap().into();
        self.wait_ready();
    }

    /// Spares the next process the wait for a dead one's Lease.
    fn hand_back_lease(&self) {
        let (log, leases) = (self.log(), self.scenario.list("Lease", ""));
        let is_ours = |lease: &&serde_json::Value| {
            lease["spec"]["holderIdentity"].as_str().is_some_and(|holder| !holder.is_empty() && log.contains(holder))
        };
        for lease in leases.iter().filter(is_ours) {
            let name = lease["metadata"]["name"].as_str().unwrap();
            self.scenario.object("Lease", name).patch(serde_json::json!({"spec": {"holderIdentity": ""}}));
        }
    }

    /// Waits until the present process holds the Lease.
    #[track_caller]
    pub fn wait_leading(&self) {
        super::eventually("the operator to lead", || self.metric("evenkeel_leader") == 1.0);
    }

    pub fn mark(&self) -> Mark {
        let mark = block_on(self.scenario.control_plane().audit().mark()).unwrap();
        self.remote_mode.iter().for_each(|mode| mode.note_mark(mark));
        mark
    }

    /// By the audit log. `Mark::default()` gives all that it ever asked. Requests to a second control plane come first.
    pub fn requests_since(&self, mark: Mark) -> Vec<Request> {
        let mut requests = self.remote_mode.as_ref().map(|mode| mode.requests_since(mark)).unwrap_or_default();
        requests
            .extend(block_on(self.scenario.control_plane().audit().requests_since(mark, self.user.name())).unwrap());
        requests
    }

    /// Its attempts to write, Leases and dry runs aside.
    pub fn writes_since(&self, mark: Mark) -> Vec<Request> {
        self.requests_since(mark).into_iter().filter(Request::is_write).collect()
    }

    /// Waits for a whole second in which it neither asks nor computes anything, and after which no short timer is due.
    /// Returns the moment after.
    ///
    /// On a busy machine an operator can also be silent because it waits for a processor or for the API server. So
    /// the second lasts until the server has answered a read from its store, and no thread may be runnable by then.
    ///
    /// A timer of more than 5 s, such as a timeout or a window, is not waited for. A poll sets short timers for ever, so
    /// a silent second is enough once [`PATIENCE_WITH_TIMERS`] has passed since the first one.
    #[track_caller]
    pub fn settle(&self) -> Mark {
        let mut first_silence = None;
        retry("the operator to be idle", || {
            let (mark, ticks) = (self.mark(), self.processor_ticks());
            std::thread::sleep(Duration::from_secs(1));
            self.scenario.list("Lease", "");
            if self.has_runnable_thread() {
                return Err("one of its threads is running, or waiting for a processor".into());
            }
            let ticks = self.processor_ticks() - ticks;
            // The gauge is read first, so that the requests include those of a timer that has just run out.
            let timers = self.short_timers();
            let mut requests = self.requests_since(mark);
            requests.retain(|request| request.resource != "leases");
            if !requests.is_empty() || ticks > 3 {
                return Err(format!(
                    "in the last second it computed for {ticks}0 ms and asked:\n{}",
                    listed(&requests)
                ));
            }
            let waited = first_silence.get_or_insert_with(Instant::now).elapsed();
            if timers > 0.0 && waited < PATIENCE_WITH_TIMERS {
                return Err(format!("{timers} of its resources have a timer due"));
            }
            Ok(self.mark())
        })
    }

    /// An earlier build, such as one that records fixtures, lacks the gauge and is judged by its silence alone.
    #[track_caller]
    fn short_timers(&self) -> f64 {
        sample_of(&self.http_get("/metrics").1, "evenkeel_short_timers").unwrap_or(0.0)
    }

    /// Asserts that it has not tried to write since `mark`, once it is idle.
    #[track_caller]
    pub fn assert_no_writes_since(&self, mark: Mark) {
        if self.writes_since(mark).is_empty() {
            self.settle();
        }
        let writes = self.writes_since(mark);
        assert!(writes.is_empty(), "the operator wrote:\n{}", listed(&writes));
    }

    /// Lets it finish its work, and then asserts that `disturbance` makes it write nothing.
    #[track_caller]
    pub fn assert_still(&self, disturbance: impl FnOnce()) {
        let mark = self.settle();
        disturbance();
        self.assert_no_writes_since(mark);
    }

    fn has_runnable_thread(&self) -> bool {
        let threads = fs::read_dir(format!("/proc/{}/task", self.id())).into_iter().flatten().flatten();
        let mut stats = threads.filter_map(|thread| fs::read_to_string(thread.path().join("stat")).ok());
        stats.any(|stat| stat.rsplit_once(") ").is_some_and(|(_, after_name)| after_name.starts_with('R')))
    }

    /// The most memory that it has had resident, the mapped program included.
    pub fn peak_mebibytes(&self) -> f64 {
        self.mebibytes("VmHWM:")
    }

    pub fn resident_mebibytes(&self) -> f64 {
        self.mebibytes("VmRSS:")
    }

    fn mebibytes(&self, label: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(label)).expect("the operator has ended");
        line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
    }

    /// How many renders the present process has finished.
    pub fn renders(&self) -> f64 {
        self.metric("evenkeel_render_duration_seconds_count")
    }

    #[track_caller]
    pub fn processor_ticks(&self) -> u64 {
        assert!(self.is_running(), "the operator has ended");
        processor_ticks(self.id())
    }
}

/// A process's user and system time so far, in hundredths of a second.
pub fn processor_ticks(id: u32) -> u64 {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).unwrap();
    let after_name = stat.rsplit_once(')').unwrap().1;
    after_name.split_whitespace().skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

impl Drop for Operator {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            let last = lines[lines.len().saturating_sub(100)..].join("\n");
            eprintln!("--- the log of the operator {}, {} lines, ends with:\n{last}", self.user.name(), lines.len());
        }
    }
}

fn sample_of(metrics: &str, name: &str) -> Option<f64> {
    metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
}

fn listed(requests: &[Request]) -> String {
    requests.iter().take(30).map(|request| format!("  {request}\n")).collect()
}
