//! The connections to one API server, which are all given up together once one of them is found dead.
//!
//! A proxy that forgets its connections forgets the idle ones too, and each of those would cost a whole time-out.

use tokio::sync::watch;

pub(super) struct Pool {
    config: kube::Config,
    /// The client, and how many there were before it.
    current: watch::Sender<(kube::Client, Generation)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Generation(u64);

impl Pool {
    pub fn new(mut config: kube::Config) -> Result<Self, kube::Error> {
        // The client's own retries go on for minutes, and could write after the Lease has lapsed.
        config.default_retry = false;
        Ok(Self { current: watch::Sender::new((config.clone().try_into()?, Generation::default())), config })
    }

    pub fn client(&self) -> (kube::Client, Generation) {
        self.current.borrow().clone()
    }

    /// Makes later requests use new connections, unless those of `dead` have been given up already.
    pub fn give_up(&self, dead: Generation) {
        if self.client().1 != dead {
            return;
        }
        let Ok(client) = kube::Client::try_from(self.config.clone()) else { return };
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
