//! Static instruction counts: each instruction once, however often it runs, and before the driver
//! has compiled it.

use serde::Serialize;

use super::renderdoc::Shader;

const HEADER_WORDS: usize = 5;

#[derive(Debug, Default, PartialEq, Serialize)]
pub(super) struct Instructions {
    pub(super) total: u64,
    /// Only SPIR-V is sorted into kinds.
    #[serde(flatten)]
    pub(super) kinds: Option<Kinds>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub(super) struct Kinds {
    pub(super) arithmetic: u64,
    pub(super) texture: u64,
    pub(super) memory: u64,
    pub(super) branch: u64,
}

/// Absent if the shader is in a form that cannot be counted.
pub(super) fn count(shader: &Shader) -> Option<Instructions> {
    let counted = match &shader.spirv[..] {
        [] => Some(listing(&shader.disassembly)),
        words => spirv(words),
    };
    counted.filter(|it| it.total > 0)
}

/// RenderDoc numbers the instructions of DXBC and DXIL: `  12: mul r0.x, ...`.
fn listing(text: &str) -> Instructions {
    let is_instruction = |line: &&str| {
        let number = line.trim_start().split_once(':');
        number.is_some_and(|(number, _)| number.parse::<u32>().is_ok())
    };
    Instructions {
        total: text.lines().filter(is_instruction).count() as u64,
        kinds: None,
    }
}

/// The instructions in function bodies. The numbers are the specification's opcodes.
fn spirv(words: &[u32]) -> Option<Instructions> {
    let (mut total, mut kinds, mut in_function) = (0, Kinds::default(), false);
    let mut rest = words.get(HEADER_WORDS..)?;
    while let Some(&first) = rest.first() {
        let (length, opcode) = ((first >> 16) as usize, first & 0xffff);
        rest = rest.get(length..).filter(|_| length > 0)?;
        match opcode {
            // OpFunction and OpFunctionEnd.
            54 | 56 => in_function = opcode == 54,
            _ if !in_function => {}
            // Lines, parameters, variables, merges and labels do nothing when run.
            8 | 317 | 55 | 59 | 246..=248 => {}
            _ => {
                total += 1;
                match opcode {
                    12 | 109..=215 => kinds.arithmetic += 1,
                    87..=99 | 101..=107 => kinds.texture += 1,
                    60..=64 | 227..=242 => kinds.memory += 1,
                    250 | 251 => kinds.branch += 1,
                    _ => {}
                }
            }
        }
    }
    let kinds = Some(kinds);
    Some(Instructions { total, kinds })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_runs_is_counted() {
        // A type, then a function: label, line, load, multiply, sample, branch, return.
        let module = [
            (22, 3),
            (54, 5),
            (248, 2),
            (8, 4),
            (61, 4),
            (133, 5),
            (87, 5),
            (250, 4),
            (253, 1),
            (56, 1),
        ];
        let mut words = vec![0; HEADER_WORDS];
        for (opcode, length) in module {
            words.push(length << 16 | opcode);
            words.extend((1..length).map(|_| 133));
        }
        let [arithmetic, texture, memory, branch] = [1; 4];
        let kinds = Some(Kinds {
            arithmetic,
            texture,
            memory,
            branch,
        });
        assert_eq!(spirv(&words), Some(Instructions { total: 5, kinds }));
        assert_eq!(spirv(&words[..words.len() - 3]), None);
        assert_eq!(spirv(&[0; 6]), None);
        assert_eq!(
            listing("ps_5_1\n  dcl_temps 1\n   0: mov o0, v1\n   1: ret\n").total,
            2
        );
    }
}
