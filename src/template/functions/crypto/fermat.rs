//! Fermat's test to the base 2, which is where nearly all of the time for an RSA key goes.
//!
//! It only turns candidates away; `crypto-primes` has the last word on those that pass. With a fixed length, and halving
//! in place of multiplying, it takes about half the time of that crate's first test.

use crypto_bigint::modular::FixedMontyParams;
use crypto_bigint::{BoxedUint, Choice, CtSelect, Limb, U1024, U2048, Uint, Word};

/// True for every odd prime, and for every number of a length that RSA keys don't use.
pub fn may_be_prime(candidate: &BoxedUint) -> bool {
    let words = candidate.as_words();
    let passes = words.try_into().ok().and_then(|words| passes(U1024::from_words(words)));
    passes.or_else(|| self::passes(U2048::from_words(words.try_into().ok()?))).unwrap_or(true)
}

/// Whether (1/2)^(n-1) is 1 modulo n. Takes the same steps for every n.
fn passes<const LIMBS: usize>(n: Uint<LIMBS>) -> Option<bool> {
    let form = FixedMontyParams::new(n.to_odd().into_option()?);
    let mut power = *form.one();
    for word in n.wrapping_sub(&Uint::ONE).as_words().iter().rev() {
        for shift in (0..Word::BITS).step_by(4).rev() {
            (0..4).for_each(|_| power = square(&power, &form));
            power = halve(&power, (word >> shift & 15) as u32, &form);
        }
    }
    Some(power == *form.one())
}

/// Divides `x` by 2 so many times, modulo n: adds the multiple of n that clears as many bits, and shifts them out.
fn halve<const LIMBS: usize>(x: &Uint<LIMBS>, times: u32, form: &FixedMontyParams<LIMBS>) -> Uint<LIMBS> {
    let (mut sum, n, mut carry) = (x.to_words(), form.modulus().as_words(), 0);
    let multiple = sum[0].wrapping_mul(form.mod_neg_inv().0) & ((1 << times) - 1);
    for index in 0..LIMBS {
        (sum[index], carry) = multiple.carrying_mul_add(n[index], sum[index], carry);
    }
    let above = |index: usize| sum.get(index + 1).copied().unwrap_or(carry);
    Uint::from_words(std::array::from_fn(|index| sum[index] >> times | above(index) << 1 << (Word::BITS - 1 - times)))
}

/// Montgomery's product of `x` with itself, a word at a time.
fn square<const LIMBS: usize>(x: &Uint<LIMBS>, form: &FixedMontyParams<LIMBS>) -> Uint<LIMBS> {
    let (x, n) = (x.as_words(), form.modulus().as_words());
    let (mut sum, mut overflow) = ([0; LIMBS], false);
    for word in x {
        let mut added = 0;
        for index in 0..LIMBS {
            (sum[index], added) = word.carrying_mul_add(x[index], sum[index], added);
        }
        // This multiple of n clears the lowest word, which is then shifted out.
        let multiple = sum[0].wrapping_mul(form.mod_neg_inv().0);
        let (_, mut carry) = multiple.carrying_mul_add(n[0], sum[0], 0);
        for index in 1..LIMBS {
            (sum[index - 1], carry) = multiple.carrying_mul_add(n[index], sum[index], carry);
        }
        (sum[LIMBS - 1], overflow) = added.carrying_add(carry, overflow);
    }
    let sum = Uint::from_words(sum);
    let (less_n, borrow) = sum.borrowing_sub(form.modulus(), Limb::ZERO);
    sum.ct_select(&less_n, Choice::from_u8_lsb(overflow.into()) | borrow.is_zero())
}

#[cfg(test)]
mod tests {
    use crypto_bigint::modular::FixedMontyForm;
    use crypto_bigint::{Random, U256};
    use rand_chacha::ChaCha20Rng;
    use rand_chacha::rand_core::SeedableRng;

    use super::*;

    #[test]
    fn squares_and_halves_are_those_of_the_library() {
        let mut rng = ChaCha20Rng::seed_from_u64(1);
        for round in 0..2000 {
            let n = if round % 4 == 0 { U256::MAX } else { U256::random_from_rng(&mut rng) | U256::ONE };
            let form = FixedMontyParams::new(n.to_odd().unwrap());
            let x = FixedMontyForm::new(&U256::random_from_rng(&mut rng), &form);
            assert_eq!(square(x.as_montgomery(), &form), *x.square().as_montgomery());
            let halved = (0..round % 16).fold(x, |x, _| x.div_by_2());
            assert_eq!(halve(x.as_montgomery(), round % 16, &form), *halved.as_montgomery());
        }
    }

    #[test]
    fn the_largest_primes_of_each_length_pass_and_their_neighbours_do_not() {
        let below = |bits, gap: u32| BoxedUint::max(bits).wrapping_sub(BoxedUint::from(gap - 1));
        for (bits, gap) in [(1024, 105), (2048, 1557)] {
            assert!(may_be_prime(&below(bits, gap)) && !may_be_prime(&below(bits, gap - 2)), "{bits}");
        }
    }
}
