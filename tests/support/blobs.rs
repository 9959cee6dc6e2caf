//! Tuning blobs, by the documented format alone.

pub type Record = [Vec<u8>; 2];

/// Appends the checksum.
pub fn sealed(body: &[u8]) -> Vec<u8> {
    let sum =
        body.iter().fold(0xcbf29ce484222325, |sum: u64, &byte| (sum ^ u64::from(byte)).wrapping_mul(0x100000001b3));
    [body, &sum.to_le_bytes()].concat()
}

/// Each key and its value.
pub fn records(blob: &[u8]) -> Vec<Record> {
    let (mut found, mut rest) = (Vec::new(), &blob[12..blob.len() - 8]);
    while !rest.is_empty() {
        found.push([0; 2].map(|_| {
            let (field, after) = rest[4..].split_at(u32::from_le_bytes(rest[..4].try_into().unwrap()) as usize);
            rest = after;
            field.to_vec()
        }));
    }
    found
}

/// The blob with `change` applied to each key and value.
pub fn rewritten(blob: &[u8], mut change: impl FnMut(&mut Vec<u8>, &mut Vec<u8>)) -> Vec<u8> {
    let mut body = blob[..12].to_vec();
    for [mut key, mut value] in records(blob) {
        change(&mut key, &mut value);
        [key, value].iter().for_each(|field| body.extend((field.len() as u32).to_le_bytes().iter().chain(field)));
    }
    sealed(&body)
}
