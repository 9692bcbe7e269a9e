//! Asks a server over and over whether it is ready.

use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::{Certificate, Client, StatusCode, redirect};

use super::census::Wake;
use crate::cluster::watch::Task;
use crate::kinds::{Probe, ProbeResult};

/// The error says why the server counts as not ready.
type Readiness = Result<(), String>;

pub(super) struct Prober {
    probe: Probe,
    answer: Arc<Mutex<Option<Readiness>>>,
    _task: Task,
}

impl Prober {
    /// `wake` is called with the first answer, and when the server becomes ready or stops being so.
    pub fn start(probe: Probe, wake: Wake) -> Self {
        let answer = Arc::new(Mutex::new(None::<Readiness>));
        let (latest, asked) = (answer.clone(), probe.clone());
        let task = Task::spawn(async move {
            loop {
                let new = ask(&asked).await;
                // The first complaint stays, so that an error whose words vary doesn't rewrite status at each try.
                if latest.lock().as_ref().map(Result::is_ok) != Some(new.is_ok()) {
                    *latest.lock() = Some(new);
                    wake();
                }
                tokio::time::sleep(asked.period).await;
            }
        });
        Self { probe, answer, _task: task }
    }

    pub fn probe(&self) -> &Probe {
        &self.probe
    }

    pub fn answer(&self) -> Option<ProbeResult> {
        self.answer.lock().clone().map(|readiness| ProbeResult { probe: self.probe.clone(), readiness })
    }
}

/// Each try makes a new connection, as the API server's call of a webhook may have to.
async fn ask(probe: &Probe) -> Readiness {
    let authorities = Certificate::from_pem_bundle(&probe.authorities).unwrap_or_default();
    if authorities.is_empty() {
        return Err("the CA bundle holds no certificate".into());
    }
    let client = Client::builder().tls_certs_only(authorities).no_proxy().redirect(redirect::Policy::none());
    let client = client.timeout(probe.timeout).build().map_err(|error| root_cause(&error))?;
    match client.get(&probe.url).send().await.map_err(|error| root_cause(&error.without_url()))?.status() {
        StatusCode::OK => Ok(()),
        other => Err(format!("it answers with status {}", other.as_u16())),
    }
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
