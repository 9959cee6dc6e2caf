//! Which device to open.

use crate::error::{Result, ensure, error};
use crate::vulkan::Properties;

/// A device's properties, and why it is unfit if it is.
pub type Listed<'a> = (&'a Properties, Option<&'a str>);

#[derive(Clone, Default)]
pub enum Choice {
    #[default]
    Best,
    Index(usize),
    Uuid([u8; 16]),
    /// The value of `KFFT_DEVICE`: an index, a UUID, or part of a name.
    Variable(String),
}

/// The fit device of the most preferred type; among equals, the first.
fn preferred<'a>(devices: impl Iterator<Item = (usize, Listed<'a>)>) -> Option<usize> {
    let fit = devices.filter(|(_, (_, rejection))| rejection.is_none());
    fit.min_by_key(|(_, (properties, _))| properties.device_type).map(|(index, _)| index)
}

impl Choice {
    /// The variable replaces only the default: a program's own choice stands.
    pub fn or_from_environment(self) -> Self {
        let value = std::env::var_os("KFFT_DEVICE").unwrap_or_default().to_string_lossy().trim().to_owned();
        if matches!(self, Self::Best) && !value.is_empty() { Self::Variable(value) } else { self }
    }

    pub fn find(&self, devices: &[Listed]) -> Result<usize> {
        ensure!(
            !devices.is_empty(),
            NoDevice,
            "no Vulkan driver found a device: install the GPU's own driver, or mesa-vulkan-drivers to run on the CPU"
        );
        let listed = || devices.iter().copied().enumerate();
        preferred(listed().filter(|(index, (properties, _))| self.matches(*index, properties))).ok_or_else(|| {
            let verdict = |(index, (properties, rejection)): (usize, Listed)| {
                let reason = rejection.map_or("it does not match".into(), str::to_owned);
                format!("device {index} ({}, UUID {}): {reason}", properties.name, hex(&properties.uuid))
            };
            error!(NoDevice, "no usable device{}: {}", self.wish(), Vec::from_iter(listed().map(verdict)).join("; "))
        })
    }

    fn matches(&self, index: usize, properties: &Properties) -> bool {
        match self {
            Self::Best => true,
            Self::Index(wanted) => *wanted == index,
            Self::Uuid(wanted) => *wanted == properties.uuid,
            Self::Variable(value) => {
                let value = value.to_lowercase();
                // nvidia-smi prints UUIDs with this prefix.
                if value.trim_start_matches("gpu-").replace('-', "") == hex(&properties.uuid) {
                    return true;
                }
                value.parse().map_or(properties.name.to_lowercase().contains(&value), |wanted: usize| wanted == index)
            }
        }
    }

    fn wish(&self) -> String {
        match self {
            Self::Best => String::new(),
            Self::Index(index) => format!(" has index {index}"),
            Self::Uuid(uuid) => format!(" has UUID {}", hex(uuid)),
            Self::Variable(value) => format!(" matches KFFT_DEVICE={value}"),
        }
    }
}

fn hex(uuid: &[u8; 16]) -> String {
    uuid.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Kind;
    use crate::vulkan::DeviceType;

    fn find(choice: Choice, discrete_rejection: Option<&str>) -> Result<usize> {
        let device = |name: &str, device_type, id| Properties {
            name: name.into(),
            device_type,
            uuid: [id; 16],
            ..Default::default()
        };
        let cpu = device("llvmpipe", DeviceType::Cpu, 0xa0);
        let integrated = device("Small One", DeviceType::Integrated, 0xa1);
        let discrete = device("Big One 2", DeviceType::Discrete, 0xa2);
        choice.find(&[(&cpu, None), (&integrated, None), (&discrete, discrete_rejection)])
    }

    #[test]
    fn the_default_prefers_discrete_then_integrated() {
        assert_eq!(find(Choice::Best, None).unwrap(), 2);
        assert_eq!(find(Choice::Best, Some("it lacks timeline semaphores")).unwrap(), 1);
    }

    #[test]
    fn the_variable_takes_an_index_a_uuid_or_a_name() {
        for (value, index) in [("0", 0), ("GPU-A1A1A1A1-a1a1-a1a1-a1a1-a1a1a1a1a1a1", 1), ("LLVM", 0), ("one", 2)] {
            assert_eq!(find(Choice::Variable(value.into()), None).unwrap(), index, "{value}");
        }
    }

    #[test]
    fn a_refusal_says_why_each_device_was_passed_over() {
        let refusal = find(Choice::Uuid([0xa2; 16]), Some("it lacks timeline semaphores")).unwrap_err();
        assert_eq!(refusal.kind, Kind::NoDevice);
        assert!(refusal.sentence.contains("llvmpipe") && refusal.sentence.contains("lacks timeline semaphores"));
    }
}
