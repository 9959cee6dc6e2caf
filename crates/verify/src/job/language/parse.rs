//! Reads a formula. It is meant for correct ones, and does not look for every mistake that the library must find.

use std::collections::HashMap;
use std::sync::Arc;

use super::functions::{FUNCTIONS, TO_HALVES};
use super::tree::{Coordinate, Expression, Leaf, Statement, Sum, Summation};
use super::value::{Value, Width};
use crate::job::description::Job;
use crate::require;

type Parsed<T = Arc<Expression>> = Result<T, String>;

/// Those between two values, weakest first, but for `**`.
pub const OPERATORS: [&[&str]; 5] =
    [&["|"], &["&"], &["<", "<=", ">", ">=", "==", "!="], &["+", "-"], &["*", "/", "//", "%"]];

/// Only a store assigns to arrays.
pub fn parse(text: &str, job: &Job, is_store: bool) -> Parsed<Vec<Statement>> {
    let mut parser = Parser { job, tokens: tokens(text), at: 0, assigned: HashMap::new() };
    let mut statements: Vec<Statement> = Vec::new();
    loop {
        while parser.takes(";") {}
        if parser.peek(0).is_empty() {
            return Ok(statements);
        }
        let (name, value) = parser.statement()?;
        require!(matches!(parser.peek(0), ";" | ""), "`{}` follows a statement", parser.peek(0));
        let is_last = parser.tokens[parser.at..].iter().all(|&token| token == ";");
        let target = name.or(is_last.then_some("out")).and_then(|name| parser.array(name)).filter(|_| is_store);
        if target.is_some() || is_last && !is_store {
            statements.retain(|earlier| earlier.target != target);
            statements.push(Statement { target, value: value.clone() });
        }
        parser.assigned.extend(name.map(|name| (name, value)));
    }
}

/// The end of a line outside brackets becomes `;`.
fn tokens(mut text: &str) -> Vec<&str> {
    let (mut tokens, mut depth) = (Vec::new(), 0);
    while let Some(first) = text.chars().next() {
        let is_number = first.is_ascii_digit() || first == '.';
        let continues = |&(at, next): &(usize, char)| {
            let is_sign = matches!(next, '+' | '-') && text[..at].ends_with(['e', 'E']);
            next.is_ascii_alphanumeric() || next == '_' || is_number && (next == '.' || is_sign)
        };
        let signs = ["[...]", "**", "//", "<=", ">=", "==", "!=", "+="];
        let len = match signs.iter().find(|&sign| text.starts_with(sign)) {
            Some(sign) => sign.len(),
            None if first == '#' => text.find('\n').unwrap_or(text.len()),
            None => text.char_indices().take_while(continues).count().max(first.len_utf8()),
        };
        depth += i32::from(first == '(') - i32::from(first == ')');
        match first {
            '\n' if depth == 0 => tokens.push(";"),
            '#' | '[' | ' ' | '\t' | '\r' | '\n' => (),
            _ => tokens.push(&text[..len]),
        }
        text = &text[len..];
    }
    tokens
}

struct Parser<'a> {
    job: &'a Job,
    tokens: Vec<&'a str>,
    at: usize,
    assigned: HashMap<&'a str, Arc<Expression>>,
}

fn call<const N: usize>(name: &'static str, arguments: [Arc<Expression>; N]) -> Arc<Expression> {
    Expression::Call(name, arguments.into()).into()
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).copied().unwrap_or_default()
    }

    fn next(&mut self) -> &'a str {
        let token = self.peek(0);
        self.at += 1;
        token
    }

    fn takes(&mut self, token: &str) -> bool {
        let found = self.peek(0) == token;
        self.at += usize::from(found);
        found
    }

    fn closed<T>(&mut self, inside: T) -> Parsed<T> {
        require!(self.takes(")"), "`{}` stands where `)` should", self.peek(0));
        Ok(inside)
    }

    fn array(&self, name: &str) -> Option<usize> {
        self.job.arrays.iter().position(|array| array.name == name)
    }

    fn statement(&mut self) -> Parsed<(Option<&'a str>, Arc<Expression>)> {
        if !matches!(self.peek(1), "=" | "+=") {
            return Ok((None, self.binary(0)?));
        }
        let (name, sign, value) = (self.next(), self.next(), self.binary(0)?);
        Ok((Some(name), if sign == "=" { value } else { call("+", [self.named(name)?, value]) }))
    }

    fn binary(&mut self, level: usize) -> Parsed {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.takes(operator)) {
            left = call(operator, [left, self.binary(level + 1)?]);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        if let Some(sign) = ["-", "+", "~"].into_iter().find(|sign| self.takes(sign)) {
            return Ok(call(sign, [self.unary()?]));
        }
        let base = match self.next() {
            "(" => self.binary(0).and_then(|inside| self.closed(inside))?,
            name if self.takes("(") => self.function(name).and_then(|call| self.closed(call.into()))?,
            name => self.named(name)?,
        };
        Ok(if self.takes("**") { call("pow", [base, self.unary()?]) } else { base })
    }

    fn named(&self, name: &str) -> Parsed {
        if let Some(value) = self.assigned.get(name) {
            return Ok(value.clone());
        }
        let scalar = self.job.scalars.iter().position(|(known, _)| known == name).map(Leaf::Scalar);
        let array = self.array(name).map(|nth| if nth == Job::INPUT { Leaf::Point } else { Leaf::Array(nth) });
        if let Some(leaf) = array.or(scalar) {
            return Ok(Expression::Leaf(leaf).into());
        }
        let number = match (name.parse(), name.strip_suffix('j')) {
            _ if name == "pi" => Ok(Value::real(std::f64::consts::PI)),
            (Ok(integer), _) => Ok(Value::integer(integer)),
            (_, Some(imaginary)) => imaginary.parse().map(|im| Value::complex((0.0, im))),
            _ => name.parse().map(Value::real),
        };
        let number = number.map_err(|_| format!("`{name}` is no value"))?;
        Ok(Expression::Number(number.with_width(Width::Host)).into())
    }

    fn axis(&mut self) -> Parsed<usize> {
        let is_negative = self.takes("-");
        let axis: usize = self.next().parse().map_err(|_| "an axis must be a written number")?;
        Ok(if is_negative { self.job.problem.shape.len() - axis } else { axis })
    }

    fn function(&mut self, name: &str) -> Parsed<Expression> {
        let leaf = match name {
            "index" => Leaf::Axis(Coordinate::Index, self.axis()?),
            "freq" => Leaf::Axis(Coordinate::Frequency, self.axis()?),
            "size" => Leaf::Axis(Coordinate::Size, self.axis()?),
            "sum" => self.sum(Summation::Sum)?,
            "mean" => self.sum(Summation::Mean)?,
            "overlap_add" => self.sum(Summation::OverlapAdd)?,
            _ => {
                let name = FUNCTIONS
                    .iter()
                    .chain(&TO_HALVES)
                    .find(|&&known| known == name)
                    .ok_or(format!("`{name}` is no function"))?;
                let mut arguments = vec![self.binary(0)?];
                while self.takes(",") {
                    arguments.push(self.binary(0)?);
                }
                return Ok(Expression::Call(name, arguments));
            }
        };
        Ok(Expression::Leaf(leaf))
    }

    fn sum(&mut self, summation: Summation) -> Parsed<Leaf> {
        let mut sum = Sum { id: self.at, summation, term: self.binary(0)?, axes: Vec::new() };
        while self.takes(",") {
            sum.axes.push(self.axis()?);
        }
        Ok(Leaf::Sum(sum))
    }
}
