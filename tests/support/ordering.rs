//! Proves from a device's trace that conflicting accesses take effect in the order in which they were accepted.
//!
//! It shares nothing with the scheduler: it knows only what Vulkan promises. A queue's steps are numbered, and a clock
//! says how many steps of each queue are certain to be over.
//!
//! - A barrier puts a queue's earlier steps before its later ones. Without one, even neighbours may overlap.
//! - A wait puts everything up to its signal before its batch and the queue's later batches.
//! - What the host has seen finish comes before its own accesses, and before whatever it submits afterwards.
//! - The host may touch what the device wrote only if it has also seen a later host barrier of that queue finish.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

type QueueId = u64;

#[derive(Clone, Default)]
struct Clock(BTreeMap<QueueId, usize>);

impl Clock {
    fn advance(&mut self, queue: QueueId, steps: usize) {
        self.0.entry(queue).and_modify(|known| *known = steps.max(*known)).or_insert(steps);
    }

    fn join(&mut self, other: &Clock) {
        other.0.iter().for_each(|(&queue, &steps)| self.advance(queue, steps));
    }

    fn has_passed(&self, queue: QueueId, step: usize) -> bool {
        self.0.get(&queue).is_some_and(|&steps| step < steps)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Read,
    Write,
    Free,
}

struct Access {
    line: usize,
    verb: Verb,
    bytes: Range<u64>,
    /// The queue and its step; None for the host.
    step: Option<(QueueId, usize)>,
}

enum Step {
    Op { line: usize, value: u64 },
    Barrier,
    HostBarrier,
}

#[derive(Default)]
struct Queue {
    steps: Vec<Step>,
    submitted_steps: usize,
    /// What is over before the next step starts.
    clock: Clock,
    /// What is over when the timeline has each value.
    signals: BTreeMap<u64, Clock>,
}

#[derive(Default)]
struct Replay {
    queues: HashMap<QueueId, Queue>,
    host: Clock,
    accesses: Vec<Access>,
    /// For each line with accesses, what is over before they start. An operation that never ran has no entry.
    starts: HashMap<usize, Clock>,
}

/// Returns how many conflicts were proved ordered, or the first that is not.
pub fn check(trace: &[String]) -> Result<usize, String> {
    let mut replay = Replay::default();
    for (index, line) in trace.iter().enumerate() {
        replay.apply(index, line).map_err(|fault| format!("line {index} ({line}) {fault}"))?;
    }
    let mut conflicts = 0;
    let mut earlier: Vec<&Access> = Vec::new();
    for second in &replay.accesses {
        for first in earlier.iter().filter(|first| first.conflicts_with(second)) {
            conflicts += 1;
            if !replay.is_ordered(first, second) {
                let quote = |access: &Access| format!("line {} ({})", access.line, trace[access.line]);
                return Err(format!("{} is not ordered before {}", quote(first), quote(second)));
            }
        }
        match second.verb {
            // The addresses may come back as other memory.
            Verb::Free => earlier.retain(|first| !first.conflicts_with(second)),
            // The host's own accesses are over before anything later in the trace starts.
            _ => earlier.extend(second.step.and(Some(second))),
        }
    }
    Ok(conflicts)
}

impl Access {
    fn conflicts_with(&self, other: &Access) -> bool {
        self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
            && self.line != other.line
            && (self.verb != Verb::Read || other.verb != Verb::Read)
    }
}

impl Replay {
    fn is_ordered(&self, first: &Access, second: &Access) -> bool {
        let (queue, step) = first.step.expect("only the device's accesses are kept");
        // A lost device leaves operations that never ran.
        let Some(start) = self.starts.get(&second.line) else { return true };
        match second.verb {
            Verb::Free if !self.starts.contains_key(&first.line) => true,
            Verb::Read | Verb::Write if second.step.is_none() && first.verb == Verb::Write => {
                let later = self.queues[&queue].steps[step..].iter().position(|one| matches!(one, Step::HostBarrier));
                later.is_some_and(|distance| start.has_passed(queue, step + distance))
            }
            _ => start.has_passed(queue, step),
        }
    }

    fn apply(&mut self, line: usize, text: &str) -> Result<(), String> {
        let mut words = text.split(' ');
        let event = words.next().unwrap_or_default();
        let fields: Vec<_> = words.map(|word| split(word, '=')).collect::<Result<_, _>>()?;
        let field = |name: &str| {
            fields.iter().find(|(key, _)| *key == name).map_or(Err(format!("lacks {name}")), |(_, value)| number(value))
        };
        match event {
            "op" => {
                let queue = field("queue")?;
                let step = self.push(queue, Step::Op { line, value: field("value")? });
                self.note_accesses(line, &fields[2..], Some((queue, step)))?;
            }
            "barrier" => _ = self.push(field("queue")?, Step::Barrier),
            "host-barrier" => _ = self.push(field("queue")?, Step::HostBarrier),
            "submit" => self.submit(field("queue")?, field("value")?, &fields[2..])?,
            "reached" => self.host.join(&self.signal(field("queue")?, field("value")?)?),
            "idle" => self.queues.iter().for_each(|(&id, queue)| self.host.advance(id, queue.submitted_steps)),
            "host" => {
                self.starts.insert(line, self.host.clone());
                self.note_accesses(line, &fields, None)?;
            }
            _ => return Err("is no known event".into()),
        }
        Ok(())
    }

    fn push(&mut self, queue: QueueId, step: Step) -> usize {
        let steps = &mut self.queues.entry(queue).or_default().steps;
        steps.push(step);
        steps.len() - 1
    }

    fn note_accesses(
        &mut self,
        line: usize,
        fields: &[(&str, &str)],
        step: Option<(QueueId, usize)>,
    ) -> Result<(), String> {
        for &(verb, range) in fields {
            let verb = match verb {
                "read" => Verb::Read,
                "write" | "map" => Verb::Write,
                "free" => Verb::Free,
                _ => return Err(format!("has the unknown access {verb}")),
            };
            let (start, len) = pair(range, '+')?;
            self.accesses.push(Access { line, verb, bytes: start..start + len, step });
        }
        Ok(())
    }

    fn signal(&self, queue: QueueId, value: u64) -> Result<Clock, String> {
        let signal = self.queues.get(&queue).and_then(|queue| queue.signals.get(&value));
        signal.cloned().ok_or_else(|| format!("comes ahead of the signal {queue}:{value}"))
    }

    fn submit(&mut self, id: QueueId, value: u64, waits: &[(&str, &str)]) -> Result<(), String> {
        let mut before = self.host.clone();
        for (_, wait) in waits {
            let (queue, value) = pair(wait, ':')?;
            before.join(&self.signal(queue, value)?);
        }
        let queue = self.queues.entry(id).or_default();
        if queue.signals.last_key_value().is_some_and(|(&latest, _)| latest >= value) {
            return Err("does not raise its timeline".into());
        }
        queue.clock.join(&before);
        for (position, step) in queue.steps.iter().enumerate().skip(queue.submitted_steps) {
            match *step {
                Step::Op { value: promised, .. } if promised != value => {
                    return Err(format!("holds an operation of value {promised}"));
                }
                Step::Op { line, .. } => _ = self.starts.insert(line, queue.clock.clone()),
                Step::Barrier => queue.clock.advance(id, position),
                Step::HostBarrier => {}
            }
        }
        queue.submitted_steps = queue.steps.len();
        let mut signal = queue.clock.clone();
        signal.advance(id, queue.steps.len());
        queue.signals.insert(value, signal);
        Ok(())
    }
}

fn split(text: &str, separator: char) -> Result<(&str, &str), String> {
    text.split_once(separator).ok_or_else(|| format!("lacks {separator} in {text}"))
}

fn number(text: &str) -> Result<u64, String> {
    text.parse().map_err(|_| format!("has {text} for a number"))
}

fn pair(text: &str, separator: char) -> Result<(u64, u64), String> {
    let (left, right) = split(text, separator)?;
    Ok((number(left)?, number(right)?))
}
