//! Turns a module's words into instructions, or says how they are damaged.

use rspirv::binary::{Consumer, ParseAction, ParseState, parse_words};
use rspirv::dr::{Instruction, ModuleHeader};
use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::error::{Kind, Result, ensure, error, try_vec};
use crate::threads;

/// The latest that Vulkan 1.2 takes.
const LATEST_VERSION: u32 = 0x1_0500;

/// rspirv's own loader refuses valid instructions that it has no section for.
#[derive(Default)]
struct Flat(Vec<Instruction>);

impl Consumer for Flat {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        if self.0.try_reserve(1).is_err() {
            return ParseAction::Stop;
        }
        self.0.push(instruction);
        ParseAction::Continue
    }
}

/// Also the bound on their ids.
pub fn parse(words: &[u32]) -> Result<(Vec<Instruction>, u32)> {
    let &[magic, version, _, bound, _, ..] = words else {
        return Err(error!(BadData, "code has {} bytes, too few for a SPIR-V header", size_of_val(words)));
    };
    ensure!(magic == MAGIC_NUMBER, BadData, "code starts with {magic:#010x}, not SPIR-V's {MAGIC_NUMBER:#010x}");
    let [high, major, minor, low] = version.to_be_bytes();
    ensure!(high | low == 0 && major > 0, BadData, "code has {version:#010x} where its SPIR-V version should be");
    ensure!(version <= LATEST_VERSION, Unsupported, "code is SPIR-V {major}.{minor}; Vulkan 1.2 takes up to 1.5");
    let words = &for_parser(words)?;
    let mut module = Flat::default();
    // The parser panics on some operands that it does not expect.
    let parsed = threads::contain(|| match parse_words(words, &mut module) {
        Err(ParseState::ConsumerStopRequested) => {
            Err(error!(OutOfHostMemory, "the module's instructions do not fit in memory"))
        }
        outcome => outcome.map_err(|cause| error!(BadData, "code is not valid SPIR-V: {cause}")),
    });
    parsed.map_err(|failure| match failure.kind {
        Kind::Internal => error!(BadData, "code is not valid SPIR-V: an instruction has impossible operands"),
        _ => failure,
    })?;
    Ok((module.0, bound))
}

/// Checks the instructions' lengths, and cuts each constant operation's list of indices to the one that the parser
/// takes.
fn for_parser(words: &[u32]) -> Result<Vec<u32>> {
    let (mut kept, mut rest) = (try_vec(words.len(), "the module")?, &words[5..]);
    kept.extend(&words[..5]);
    while let Some(first) = rest.first() {
        let (len, opcode, byte) = ((first >> 16) as usize, first & 0xffff, 4 * (words.len() - rest.len()));
        ensure!(
            (1..=rest.len()).contains(&len),
            BadData,
            "code is cut short or damaged: the instruction at byte {byte} claims {len} words"
        );
        let operation =
            rest[..len].get(3).filter(|_| opcode == Op::SpecConstantOp as u32).and_then(|&number| Op::from_u32(number));
        let taken = match operation {
            Some(Op::CompositeExtract) => len.min(6),
            Some(Op::VectorShuffle | Op::CompositeInsert) => len.min(7),
            _ => len,
        };
        kept.push((taken as u32) << 16 | opcode);
        kept.extend(&rest[1..taken]);
        rest = &rest[len..];
    }
    Ok(kept)
}
