//! The tuning blob: records of measured recipes and compiled pipelines. `docs/tuning.md` defines it.

use std::collections::BTreeMap;

use crate::error::{Result, ensure, error, try_vec};

const MAGIC: &[u8; 8] = b"KFFTTUNE";
const VERSION: u32 = 1;

#[derive(Default, Debug, PartialEq)]
pub struct Records(pub BTreeMap<Vec<u8>, Vec<u8>>);

/// 64-bit FNV-1a.
pub fn checksum(bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

impl Records {
    /// `newer` adds records, or replaces them.
    pub fn encode_with(&self, newer: &Self) -> Result<Vec<u8>> {
        let all: BTreeMap<_, _> = self.0.iter().chain(&newer.0).collect();
        let fields = || all.iter().flat_map(|(&key, &value)| [key, value]);
        let mut blob = try_vec(20 + fields().map(|field| 4 + field.len()).sum::<usize>(), "the tuning blob")?;
        blob.extend(MAGIC.iter().chain(&VERSION.to_le_bytes()));
        for field in fields() {
            blob.extend((field.len() as u32).to_le_bytes());
            blob.extend(field);
        }
        blob.extend(checksum(blob.iter().copied()).to_le_bytes());
        Ok(blob)
    }

    pub fn decode(blob: &[u8]) -> Result<Self> {
        let size = blob.len();
        ensure!(blob.starts_with(MAGIC), BadData, "data ({size} bytes) is not a tuning blob: it lacks the signature");
        let truncated = || error!(BadData, "the tuning blob is damaged: its {size} bytes end inside a record");
        let (body, stored) = blob.split_last_chunk().ok_or_else(truncated)?;
        let is_intact = checksum(body.iter().copied()) == u64::from_le_bytes(*stored);
        ensure!(is_intact, BadData, "the tuning blob is damaged: its {size} bytes do not match their checksum");
        let (version, mut rest) = body.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(truncated)?;
        let version = u32::from_le_bytes(*version);
        ensure!(version == VERSION, BadData, "the tuning blob has format {version}, but this release reads {VERSION}");
        let field = |rest: &mut &[u8]| -> Result<_> {
            let (len, after) = rest.split_first_chunk().ok_or_else(truncated)?;
            let (bytes, after) = after.split_at_checked(u32::from_le_bytes(*len) as usize).ok_or_else(truncated)?;
            *rest = after;
            let mut field = try_vec(bytes.len(), "a tuning record")?;
            field.extend_from_slice(bytes);
            Ok(field)
        };
        let mut records = Self::default();
        while !rest.is_empty() {
            records.0.insert(field(&mut rest)?, field(&mut rest)?);
        }
        Ok(records)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Kind;

    fn sealed(body: &[u8]) -> Vec<u8> {
        [body, &checksum(body.iter().copied()).to_le_bytes()].concat()
    }

    const BODY: &[u8] = b"KFFTTUNE\x01\0\0\0\x01\0\0\0k\x05\0\0\0value";

    #[test]
    fn the_format_is_the_documented_one() {
        assert_eq!(checksum(*b"foobar"), 0x8594_4171_f739_67e8);
        let records = Records([(b"k".to_vec(), b"value".to_vec())].into());
        assert_eq!(records.encode_with(&records).unwrap(), sealed(BODY));
        assert_eq!(Records::decode(&sealed(BODY)).unwrap(), records);
    }

    #[test]
    fn every_flipped_bit_and_every_truncation_is_refused() {
        let blob = sealed(BODY);
        let flipped = (0..8 * blob.len()).map(|bit| {
            let mut damaged = blob.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            damaged
        });
        let cut = (0..blob.len()).map(|len| blob[..len].to_vec());
        // With a checksum that fits, so that the parser itself is reached.
        let resealed = (0..BODY.len()).filter(|&len| len != 12).map(|len| sealed(&BODY[..len]));
        for damaged in flipped.chain(cut).chain(resealed).chain([sealed(b"KFFTTUNE\x02\0\0\0")]) {
            assert_eq!(Records::decode(&damaged).unwrap_err().kind, Kind::BadData, "{damaged:?}");
        }
    }
}
