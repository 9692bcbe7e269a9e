//! The connections to one API server, which are all given up together once one of them is found dead.
//!
//! A proxy that forgets its connections forgets the idle ones too, and each of those would cost a whole time-out.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::client;
use super::link::Link;
use super::readable::Readable;
use crate::addresses::Reach;

pub(super) struct Pool {
    config: kube::Config,
    /// None for the cluster of the operator, or of whoever runs a command.
    pub link: Option<Arc<Link>>,
    /// The server's warnings of deprecated APIs since they were last taken. None until someone has asked for them.
    pub deprecations: Mutex<Option<BTreeSet<String>>>,
    pub readable: Readable,
    /// The client, and how many there were before it.
    current: watch::Sender<(kube::Client, Generation)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Generation(u64);

impl Pool {
    pub fn new(mut config: kube::Config, link: Option<Arc<Link>>) -> Result<Self, kube::Error> {
        // The client's own retries go on for minutes, and could write after the Lease has lapsed.
        config.default_retry = false;
        let client = new_client(&config, link.as_deref())?;
        Ok(Self {
            current: watch::Sender::new((client, Generation::default())),
            config,
            link,
            deprecations: Mutex::default(),
            readable: Readable::default(),
        })
    }

    pub fn client(&self) -> (kube::Client, Generation) {
        self.current.borrow().clone()
    }

    /// Makes later requests use new connections, unless those of `dead` have been given up already.
    pub fn give_up(&self, dead: Generation) {
        if self.client().1 != dead {
            return;
        }
        let Ok(client) = new_client(&self.config, self.link.as_deref()) else { return };
        self.current.send_if_modified(|current| {
            let is_current = current.1 == dead;
            if is_current {
                *current = (client, Generation(dead.0 + 1));
            }
            is_current
        });
    }

    /// Returns once the connections of `generation` have been given up.
    pub async fn given_up(&self, generation: Generation) {
        let _ = self.current.subscribe().wait_for(|(_, current)| *current != generation).await;
    }
}

fn new_client(config: &kube::Config, link: Option<&Link>) -> Result<kube::Client, kube::Error> {
    client::build(config, link.map_or(Reach::Anywhere, |link| link.reach))
}
