//! The search for an RSA key's primes, on two threads. It finds the primes that the `rsa` crate would find alone.

use std::iter::Enumerate;

use crypto_bigint::{BitOps, BoxedUint, RandomBits};
use crypto_primes::hazmat::SmallFactorsSieve;
use crypto_primes::{Flavor, is_prime};
use parking_lot::Mutex;
use rsa::rand_core::CryptoRng;

use super::fermat::may_be_prime;
use crate::parallel;

/// Two primes of so many bits each. They depend on `rng` alone, and not on how the threads are scheduled.
pub fn pair(rng: &mut dyn CryptoRng, bits: u32) -> Option<Vec<BoxedUint>> {
    let (p, q) = (Search::from_random_start(rng, bits)?, Search::from_random_start(rng, bits)?);
    parallel::both(|| [&p, &q].map(Search::help), || [&q, &p].map(Search::help));
    [p, q].into_iter().map(|search| Some(search.first.into_inner()?.1)).collect()
}

/// The search for the first prime from some number on.
struct Search {
    candidates: Mutex<Enumerate<SmallFactorsSieve<BoxedUint>>>,
    /// The earliest prime so far, with its place among the candidates.
    first: Mutex<Option<(usize, BoxedUint)>>,
}

impl Search {
    fn from_random_start(rng: &mut dyn CryptoRng, bits: u32) -> Option<Self> {
        let mut start = BoxedUint::try_random_bits(rng, bits).ok()?;
        // The top two bits give the product its full length.
        for bit in [0, bits - 2, bits - 1] {
            start.set_bit_vartime(bit, true);
        }
        let sieve = SmallFactorsSieve::new(start, bits.try_into().ok()?, false).ok()?;
        Some(Self { candidates: Mutex::new(sieve.enumerate()), first: Mutex::default() })
    }

    /// Candidates are handed out in order, and each is tested to its end. So no earlier prime is passed over.
    fn help(&self) {
        let next = || if self.first.lock().is_some() { None } else { self.candidates.lock().next() };
        if let Some(found) =
            std::iter::from_fn(next).find(|(_, candidate)| may_be_prime(candidate) && is_prime(Flavor::Any, candidate))
        {
            let mut first = self.first.lock();
            if first.as_ref().is_none_or(|(place, _)| found.0 < *place) {
                *first = Some(found);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha20Rng;
    use rand_chacha::rand_core::SeedableRng;

    use super::*;

    /// Short primes lie close together, so the two threads often find one each.
    #[test]
    fn the_primes_are_those_that_one_thread_finds() {
        for seed in 0..200 {
            let mut rng = ChaCha20Rng::seed_from_u64(seed);
            let mut alone = || {
                let search = Search::from_random_start(&mut rng, 128).unwrap();
                search.help();
                search.first.into_inner().unwrap().1
            };
            assert_eq!(pair(&mut ChaCha20Rng::seed_from_u64(seed), 128), Some(vec![alone(), alone()]), "seed {seed}");
        }
    }
}
