//! Reads the declarations of the C headers.

pub const HEADER: &str = include_str!("../../include/kestrelfft.h");
pub const VULKAN_HEADER: &str = include_str!("../../include/kestrelfft_vulkan.h");
pub const CUDA_HEADER: &str = include_str!("../../include/kestrelfft_cuda.h");
pub const MPI_HEADER: &str = include_str!("../../include/kestrelfft_mpi.h");
/// The assertions that pin the structs of all those.
pub const LAYOUTS: &str = concat!(include_str!("../../native/layout.c"), include_str!("../../native/mpi/layout.c"));

/// A parameter or a field. The type has no `struct` and no space before a star; an array's ends in `[]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub kind: String,
    pub name: String,
}

/// A function with its parameters, or a struct with its fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub name: String,
    pub items: Vec<Item>,
}

/// The lines that are not comments.
pub fn code(header: &str) -> impl Iterator<Item = &str> {
    header.lines().map(str::trim).filter(|line| !line.starts_with(['*', '/']))
}

pub fn current() -> String {
    [HEADER, VULKAN_HEADER, CUDA_HEADER].concat()
}

/// The core's headers, and the MPI layer's.
pub fn public() -> String {
    current() + MPI_HEADER
}

/// Each `#define`'s name and value.
pub fn constants(header: &str) -> Vec<(&str, &str)> {
    code(header).filter_map(|line| line.strip_prefix("#define ")?.split_once(' ')).collect()
}

pub fn functions(header: &str) -> Vec<Declaration> {
    let text =
        Vec::from_iter(code(header).filter(|line| !line.starts_with(['#', '}']) && !line.ends_with('{'))).join(" ");
    let statements = text.split(';').filter(|statement| !statement.contains("typedef"));
    let function = |statement: &str| {
        let (head, list) = statement.strip_suffix(')')?.split_once('(')?;
        Some(Declaration {
            name: item(head).name,
            items: list.split(',').filter(|one| *one != "void").map(item).collect(),
        })
    };
    statements.filter_map(function).collect()
}

pub fn structs(header: &str) -> Vec<Declaration> {
    let (mut lines, mut found) = (code(header), Vec::new());
    while let Some(name) = lines.find_map(|line| line.strip_prefix("typedef struct ")?.strip_suffix(" {")) {
        let fields = lines.by_ref().take_while(|line| !line.starts_with('}'));
        found.push(Declaration {
            name: name.into(),
            items: fields.map(|line| item(line.trim_end_matches(';'))).collect(),
        });
    }
    found
}

fn item(text: &str) -> Item {
    let (text, suffix) = text.split_once('[').map_or((text, ""), |(text, _)| (text, "[]"));
    let (kind, name) = text.split_at(text.rfind([' ', '*']).unwrap() + 1);
    Item { kind: kind.trim().replace("struct ", "").replace(" *", "*") + suffix, name: name.into() }
}

/// Where `LAYOUTS` pins a field.
pub fn place(structure: &str, field: &str) -> Option<std::ops::Range<usize>> {
    let (_, rest) = LAYOUTS.split_once(&format!("FIELD({structure}, {field}, "))?;
    let (start, end) = rest.split_once(')')?.0.split_once(", ")?;
    Some(start.parse().ok()?..end.parse().ok()?)
}
