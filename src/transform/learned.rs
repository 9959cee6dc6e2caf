//! What a device has measured or imported, under keys that name the hardware or driver that each record holds for.

use kestrelfft_compiler::problem::Problem;
use kestrelfft_compiler::target::Target;
use parking_lot::Mutex;

use super::back_end::KeyPrefixes;
use super::blob::{Records, checksum};
use crate::error::{Result, error};

pub struct Learned {
    prefixes: KeyPrefixes,
    records: Mutex<Records>,
}

impl Learned {
    pub fn new(prefixes: KeyPrefixes) -> Self {
        Self { prefixes, records: Mutex::default() }
    }

    /// A blob of all records, and of the driver's code for further modules.
    pub fn export(&self, code: impl IntoIterator<Item = (Vec<u8>, Vec<u8>)>) -> Result<Vec<u8>> {
        let (records, code) = (self.records.lock(), Records(code.into_iter().collect()));
        records.encode_with(&code)
    }

    /// Gives the target with the table that the blob has for it, if any.
    pub fn import(&self, blob: &[u8], target: &Target) -> Result<Target> {
        let records = Records::decode(blob)?;
        let target = match records.0.get(&table_key(&self.prefixes.choice)) {
            Some(table) => target
                .refitted(&String::from_utf8_lossy(table))
                .map_err(|cause| error!(BadData, "the tuning blob's table is damaged: {cause}"))?,
            None => target.clone(),
        };
        self.records.lock().0.extend(records.0);
        Ok(target)
    }

    /// The recipe that was measured for `problem` on this model of GPU, as it prints.
    pub fn choice(&self, problem: &Problem) -> Option<String> {
        String::from_utf8(self.find(&self.choice_key(problem))?).ok()
    }

    pub fn remember_choice(&self, problem: &Problem, choice: String) {
        self.records.lock().0.insert(self.choice_key(problem), choice.into());
    }

    pub fn find(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.records.lock().0.get(key).cloned()
    }

    /// Of the driver's code for a module.
    pub fn code_key(&self, source: &[u8]) -> Vec<u8> {
        format!("{} {:016x}", self.prefixes.code, checksum(source.iter().copied())).into()
    }

    fn choice_key(&self, problem: &Problem) -> Vec<u8> {
        format!("{} {problem}", self.prefixes.choice).into()
    }
}

/// Of the fitted table of the GPU whose choices have this prefix.
pub(super) fn table_key(choice_prefix: &str) -> Vec<u8> {
    format!("table of {choice_prefix}").into()
}
