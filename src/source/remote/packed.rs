//! A chart that is kept as its archive, which takes a small part of the memory, and is unpacked only while it is in use.

use std::sync::{Arc, Weak};
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::blocking::blocking;
use super::cache::Weighed;
use crate::chart::Chart;
use crate::memory::Arena;
use crate::source::Error;

/// A chart counts as shared if it is asked for twice within this time.
const SHARED_WITHIN: Duration = Duration::from_secs(2);
/// A shared chart stays unpacked for this long after it was last asked for, so that the next release finds it.
const IDLE_TIME: Duration = Duration::from_secs(2);

type Unpack = dyn Fn(&[u8]) -> Result<Chart, Error> + Send + Sync;

pub struct PackedChart {
    archive: Bytes,
    unpack: Arc<Unpack>,
    unpacked: Mutex<Weak<Chart>>,
    last_asked: Mutex<Option<Instant>>,
    /// The cache has to have room for the unpacked chart too.
    weight: usize,
}

impl Weighed for PackedChart {
    fn weight(&self) -> usize {
        self.weight
    }
}

impl PackedChart {
    /// Fails if `unpack` does, which may block. The chart isn't kept unpacked, because many may arrive long before their turns.
    pub async fn new(archive: Vec<u8>, unpack: Arc<Unpack>) -> Result<Self, Error> {
        let archive = Bytes::from(archive.into_boxed_slice());
        let packed =
            Self { weight: archive.len(), archive, unpack, unpacked: Mutex::default(), last_asked: Mutex::default() };
        let chart = packed.unpack().await?;
        Ok(Self { weight: packed.weight + chart.weight(), ..packed })
    }

    async fn unpack(&self) -> Result<Chart, Error> {
        let (archive, unpack) = (self.archive.clone(), self.unpack.clone());
        Arena::nested().run(blocking(move || unpack(&archive))).await
    }

    /// Two callers may both unpack the chart, because neither may wait for another who is waiting for memory.
    pub async fn chart(&self) -> Result<Arc<Chart>, Error> {
        let asked_before = self.last_asked.lock().replace(Instant::now());
        let is_shared = asked_before.is_some_and(|then| then.elapsed() < SHARED_WITHIN);
        let in_use = self.unpacked.lock().upgrade();
        let chart = match in_use {
            Some(chart) => chart,
            None => Arc::new(self.unpack().await?),
        };
        *self.unpacked.lock() = Arc::downgrade(&chart);
        if is_shared {
            let kept = chart.clone();
            tokio::spawn(async move {
                tokio::time::sleep(IDLE_TIME).await;
                drop(kept);
            });
        }
        Ok(chart)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_chart_stays_unpacked_only_while_it_is_in_use_or_often_asked_for() {
        let count = Arc::new(AtomicUsize::new(0));
        let counted = count.clone();
        let unpack = move |_: &[u8]| {
            counted.fetch_add(1, Ordering::Relaxed);
            Ok(Chart::default())
        };
        let packed = PackedChart::new(Vec::new(), Arc::new(unpack)).await.unwrap();
        assert_eq!(count.swap(0, Ordering::Relaxed), 1);
        let held = packed.chart().await.unwrap();
        tokio::time::sleep(2 * IDLE_TIME).await;
        assert!(Arc::ptr_eq(&held, &packed.chart().await.unwrap()));
        assert_eq!(count.load(Ordering::Relaxed), 1);

        let watched = Arc::downgrade(&held);
        drop(held);
        assert!(watched.upgrade().is_none());

        let watched = Arc::downgrade(&packed.chart().await.unwrap());
        assert!(watched.upgrade().is_some());
        tokio::time::sleep(2 * IDLE_TIME).await;
        assert!(watched.upgrade().is_none());
        packed.chart().await.unwrap();
        assert_eq!(count.load(Ordering::Relaxed), 3);
    }
}
