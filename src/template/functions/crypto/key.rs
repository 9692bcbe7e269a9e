//! Private keys: made from a draw, read from PEM, written as Sprig writes them.

use ring::rand::SystemRandom;
use ring::signature::{self, EcdsaKeyPair, EcdsaSigningAlgorithm, Ed25519KeyPair, KeyPair, RsaKeyPair};
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::pkcs8::der::Decode;
use rsa::rand_core::CryptoRng;
use yasna::models::ObjectIdentifier;
use yasna::{DERWriter, DERWriterSeq, Tag};

const RSA: &[u64] = &[1, 2, 840, 113549, 1, 1, 1];
const RSA_WITH_SHA256: &[u64] = &[1, 2, 840, 113549, 1, 1, 11];
const EC: &[u64] = &[1, 2, 840, 10045, 2, 1];
const ED25519: &[u64] = &[1, 3, 101, 112];

/// Why a key can't be made or used, without quoting it.
pub type Fault = &'static str;

const MALFORMED: Fault = "the private key is malformed";
const UNSUPPORTED: Fault = "the private key must be RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519";

pub struct Curve {
    id: &'static [u64],
    signature_id: &'static [u64],
    algorithm: &'static EcdsaSigningAlgorithm,
}

static P256: Curve = Curve {
    id: &[1, 2, 840, 10045, 3, 1, 7],
    signature_id: &[1, 2, 840, 10045, 4, 3, 2],
    algorithm: &signature::ECDSA_P256_SHA256_ASN1_SIGNING,
};
static P384: Curve = Curve {
    id: &[1, 3, 132, 0, 34],
    signature_id: &[1, 2, 840, 10045, 4, 3, 3],
    algorithm: &signature::ECDSA_P384_SHA384_ASN1_SIGNING,
};

/// A key that can sign, with the secret in the form that its PEM block needs.
pub enum Key {
    Rsa { pair: RsaKeyPair, pkcs1: Vec<u8> },
    Ecdsa { pair: EcdsaKeyPair, curve: &'static Curve, scalar: Vec<u8> },
    Ed25519 { pair: Ed25519KeyPair, seed: Vec<u8> },
}

impl Key {
    pub fn generate_rsa(rng: &mut dyn CryptoRng, bits: usize) -> Result<Self, Fault> {
        let key = rsa::PrivateKey::new(rng, bits).ok();
        Self::from_pkcs1(key.and_then(|key| key.to_pkcs1_der().ok()).ok_or("no RSA key could be made")?.as_bytes())
    }

    pub fn generate_ed25519(seed: &[u8]) -> Result<Self, Fault> {
        let pair = Ed25519KeyPair::from_seed_unchecked(seed).map_err(|_| MALFORMED)?;
        Ok(Self::Ed25519 { pair, seed: seed.to_vec() })
    }

    #[expect(deprecated, reason = "ring has no other way to derive a public point from a scalar of our choosing")]
    pub fn generate_p256(scalar: &[u8; 32]) -> Result<Self, Fault> {
        let source = ring::test::rand::FixedSliceRandom { bytes: scalar };
        let pkcs8 = EcdsaKeyPair::generate_pkcs8(P256.algorithm, &source).map_err(|_| "no ECDSA key could be made")?;
        Self::from_pkcs8(pkcs8.as_ref())
    }

    /// Reads the first PEM block of `text`.
    pub fn from_pem(text: &str) -> Result<Self, Fault> {
        let block = pem::parse(text).map_err(|_| "no PEM data in the private key")?;
        match block.tag() {
            "PRIVATE KEY" => Self::from_pkcs8(block.contents()),
            "RSA PRIVATE KEY" => Self::from_pkcs1(block.contents()),
            "EC PRIVATE KEY" => Self::from_sec1(block.contents(), None),
            "DSA PRIVATE KEY" => Err(UNSUPPORTED),
            _ => Err("the PEM block holds no private key"),
        }
    }

    fn from_pkcs1(der: &[u8]) -> Result<Self, Fault> {
        let fault = |_| if rsa::PrivateKey::from_pkcs1_der(der).is_ok() { UNSUPPORTED } else { MALFORMED };
        Ok(Self::Rsa { pair: RsaKeyPair::from_der(der).map_err(fault)?, pkcs1: der.to_vec() })
    }

    fn from_pkcs8(der: &[u8]) -> Result<Self, Fault> {
        let info = rsa::pkcs8::PrivateKeyInfoRef::try_from(der).map_err(|_| MALFORMED)?;
        let arcs = |id: rsa::pkcs8::ObjectIdentifier| id.arcs().map(u64::from).collect::<Vec<_>>();
        let inner = info.private_key.as_bytes();
        match arcs(info.algorithm.oid).as_slice() {
            RSA => Self::from_pkcs1(inner),
            EC => Self::from_sec1(inner, info.algorithm.parameters_oid().ok().map(arcs)),
            ED25519 => Self::generate_ed25519(&yasna::parse_der(inner, |der| der.read_bytes()).map_err(|_| MALFORMED)?),
            _ => Err(UNSUPPORTED),
        }
    }

    /// Inside PKCS #8 the curve is named by the wrapper.
    fn from_sec1(der: &[u8], outer_curve: Option<Vec<u64>>) -> Result<Self, Fault> {
        let fields = yasna::parse_der(der, |der| {
            der.read_sequence(|fields| {
                fields.next().read_u8()?;
                let scalar = fields.next().read_bytes()?;
                let curve = fields.read_optional(|der| der.read_tagged(Tag::context(0), |der| der.read_oid()))?;
                let (point, _) = fields.next().read_tagged(Tag::context(1), |der| der.read_bitvec_bytes())?;
                Ok((scalar, curve, point))
            })
        });
        let (scalar, curve, point) = fields.map_err(|_| MALFORMED)?;
        let id = outer_curve.or(curve.map(ObjectIdentifier::into_components));
        let curve = [&P256, &P384].into_iter().find(|curve| id.as_deref() == Some(curve.id)).ok_or(UNSUPPORTED)?;
        let pair =
            EcdsaKeyPair::from_private_key_and_public_key(curve.algorithm, &scalar, &point, &SystemRandom::new());
        Ok(Self::Ecdsa { pair: pair.map_err(|_| MALFORMED)?, curve, scalar })
    }

    pub fn to_pem(&self) -> String {
        match self {
            Self::Rsa { pkcs1, .. } => pem_block("RSA PRIVATE KEY", pkcs1.clone()),
            Self::Ecdsa { curve, scalar, .. } => {
                let der = sequence(|fields| {
                    fields.next().write_u8(1);
                    fields.next().write_bytes(scalar);
                    fields.next().write_tagged(Tag::context(0), |der| write_id(der, curve.id));
                    fields.next().write_tagged(Tag::context(1), |der| write_bits(der, self.public()));
                });
                pem_block("EC PRIVATE KEY", der)
            }
            Self::Ed25519 { seed, .. } => {
                let der = sequence(|fields| {
                    fields.next().write_u8(0);
                    self.write_key_algorithm(fields.next());
                    fields.next().write_bytes(&yasna::construct_der(|der| der.write_bytes(seed)));
                });
                pem_block("PRIVATE KEY", der)
            }
        }
    }

    /// The public key as a certificate's bit string holds it.
    pub fn public(&self) -> &[u8] {
        match self {
            Self::Rsa { pair, .. } => pair.public_key().as_ref(),
            Self::Ecdsa { pair, .. } => pair.public_key().as_ref(),
            Self::Ed25519 { pair, .. } => pair.public_key().as_ref(),
        }
    }

    pub fn write_key_algorithm(&self, der: DERWriter) {
        der.write_sequence(|fields| match self {
            Self::Rsa { .. } => {
                write_id(fields.next(), RSA);
                fields.next().write_null();
            }
            Self::Ecdsa { curve, .. } => {
                write_id(fields.next(), EC);
                write_id(fields.next(), curve.id);
            }
            Self::Ed25519 { .. } => write_id(fields.next(), ED25519),
        });
    }

    pub fn write_signature_algorithm(&self, der: DERWriter) {
        der.write_sequence(|fields| match self {
            Self::Rsa { .. } => {
                write_id(fields.next(), RSA_WITH_SHA256);
                fields.next().write_null();
            }
            Self::Ecdsa { curve, .. } => write_id(fields.next(), curve.signature_id),
            Self::Ed25519 { .. } => write_id(fields.next(), ED25519),
        });
    }

    /// RSA and Ed25519 signatures depend only on the message. An ECDSA one has a fresh nonce, so only the memo
    /// repeats it.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        let signed = match self {
            Self::Rsa { pair, .. } => {
                let mut out = vec![0; pair.public().modulus_len()];
                pair.sign(&signature::RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut out).map(|()| out)
            }
            Self::Ecdsa { pair, .. } => pair.sign(&SystemRandom::new(), message).map(|out| out.as_ref().to_vec()),
            Self::Ed25519 { pair, .. } => Ok(pair.sign(message).as_ref().to_vec()),
        };
        signed.map_err(|_| "the private key can't sign")
    }
}

/// Accepts a private key also if it is of a kind that we can't sign with.
pub fn check_pem(text: &str) -> Result<(), Fault> {
    match Key::from_pem(text) {
        Ok(_) | Err(UNSUPPORTED) => Ok(()),
        Err(fault) => Err(fault),
    }
}

/// A DSA key in OpenSSL's form. It is no [`Key`], since Helm can't put one in a certificate either.
///
/// All keys share one group of 2048 and 256 bits, made by `openssl genpkey -genparam`. A group is public, and the search
/// for a new one can take longer than a render may.
pub fn generate_dsa_pem(rng: &mut dyn CryptoRng) -> String {
    let group =
        pem::parse(include_str!("dsa-group.pem")).ok().and_then(|block| Decode::from_der(block.contents()).ok());
    let group: dsa::Components = group.expect("the group is well formed");
    let Ok(key) = dsa::SigningKey::try_generate_from_rng_with_components(rng, group.clone());
    let numbers: [&dsa::BoxedUint; 5] = [group.p(), group.q(), group.g(), key.verifying_key().y(), key.x()];
    let der = sequence(|fields| {
        fields.next().write_u8(0);
        for number in numbers {
            fields.next().write_bigint_bytes(&number.to_be_bytes(), true);
        }
    });
    pem_block("DSA PRIVATE KEY", der)
}

pub fn pem_block(tag: &str, der: Vec<u8>) -> String {
    pem::encode_config(&pem::Pem::new(tag, der), pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF))
}

pub fn sequence(write_fields: impl FnOnce(&mut DERWriterSeq)) -> Vec<u8> {
    yasna::construct_der(|der| der.write_sequence(write_fields))
}

pub fn write_id(der: DERWriter, id: &[u64]) {
    der.write_oid(&ObjectIdentifier::from_slice(id));
}

pub fn write_bits(der: DERWriter, bytes: &[u8]) {
    der.write_bitvec_bytes(bytes, bytes.len() * 8);
}
