//! The one shader behind every elementwise op, on operands with any strides.

use super::device::Gpu;
use super::queue::PARAMETER_BYTES;
use super::shader::{GROUP, Shader, working_type};
use super::transpose;
use crate::backend::{Array, Cpu, Program, Step};
use crate::dtype::{BinaryOp, DType};
use crate::error::{Report, Result};
use crate::storage::nest::Nest;

/// The most inputs, and a result.
const OPERANDS: usize = 33;

/// The most numbers in an expression. Each may take eight bytes, and the lengths and strides need half the room.
const CONSTANTS: usize = PARAMETER_BYTES / 16;

/// From this many elements on, each invocation takes four, so that more reads are in flight.
const LARGE: usize = 1 << 18;

/// Adds the statements that compute a result from the inputs' values, and returns it.
type Formula<'a> = &'a dyn Fn(&mut Shader<'_>, &[String]) -> String;

/// Applies `formula` to inputs of one shape.
pub(super) fn map(inputs: &[&Array<Gpu>], dtype: DType, formula: Formula<'_>) -> Result<Array<Gpu>> {
    let result = inputs[0].backend().blank(dtype, inputs[0].dims())?;
    write(&result, inputs, formula).map(|()| result)
}

pub(super) fn copy(x: &Array<Gpu>) -> Result<Array<Gpu>> {
    let result = x.backend().blank(x.dtype, x.dims())?;
    assign(&result, x).map(|()| result)
}

/// Copies `value` to `target`, which may be a region of an array.
pub(super) fn assign(target: &Array<Gpu>, value: &Array<Gpu>) -> Result<()> {
    if value.len() == 0 {
        return target.backend().check_same(value.backend());
    }
    transpose::copy(target, value).unwrap_or_else(|| write(target, &[value], &|_, values| values[0].clone()))
}

/// Adds `value` to `target`, which may be a region of an array, and shows no element twice.
pub(super) fn add_assign(target: &Array<Gpu>, value: &Array<Gpu>) -> Result<()> {
    write(target, &[value], &|shader, values| {
        shader.binary(BinaryOp::Add, "written(locate(index))", &values[0], target.dtype)
    })
}

fn write(target: &Array<Gpu>, inputs: &[&Array<Gpu>], formula: Formula<'_>) -> Result<()> {
    let mut shader = Shader::new(target.backend());
    let layouts: Vec<_> = inputs.iter().chain([&target]).map(|x| &x.layout).collect();
    let axes = Nest::<OPERANDS>::of(&layouts, 0..target.rank()).axes;
    let mut values = shader.positions(&axes, inputs.len(), "index");
    for (value, x) in values.iter_mut().zip(inputs) {
        let read = shader.input(x)?;
        *value = shader.value(format_args!("{read}({value})"));
    }
    let result = formula(&mut shader, &values);
    shader.function(
        &format!("compute(index: u32) -> {}", working_type(target.dtype)),
        &format!("return {result};"),
    );
    let place = shader.positions(&Nest::new(&[&target.layout], 0..target.rank()).axes, 1, "index").remove(0);
    shader.output(target);
    shader.function("locate(index: u32) -> u32", &format!("return {place};"));

    let (each, last) = (if target.len() < LARGE { 1 } else { 4 }, shader.number(target.len() - 1));
    shader.repeats(each);
    // Invocations past the end repeat the last element, so that no branch stands between the reads.
    let computes = (0..each).map(|k| {
        format!("let i{k} = (group * {each}u + {k}u) * {GROUP}u + thread; let r{k} = compute(min(i{k}, {last}));\n")
    });
    let writes = (0..each).map(|k| format!("if i{k} <= {last} {{ write(locate(i{k}), r{k}); }}\n"));
    shader.run(target.len().div_ceil(each * GROUP), &computes.chain(writes).collect::<String>())
}

/// Refuses a plain number that `op` cannot take on its right now, and not when the result is read.
pub(super) fn check_right(op: BinaryOp, number: Array<Cpu>) -> Result<()> {
    if number.dtype.is_integer() { number.clone().binary(op, number).map(drop) } else { Ok(()) }
}

fn check_constants(program: &Program) -> Result<()> {
    let mut constants = program.constants.iter().copied();
    for steps in program.steps.array_windows() {
        match *steps {
            [Step::Constant(dtype), Step::Binary(op)] => {
                let number = constants.next().expect("the step has its constant");
                check_right(op, Array::from_scalar(number, dtype)).in_op(op.name())?;
            }
            [Step::Constant(_), _] => _ = constants.next(),
            [Step::Unary(kind), _] => _ = kind.op(&mut constants),
            _ => {}
        }
    }
    Ok(())
}

/// Runs a whole expression as one shader, unless it has a dtype that the device lacks, or too many operands.
pub(super) fn fused(program: &Program, inputs: &[Array<Gpu>], dims: &[usize]) -> Result<Array<Gpu>> {
    let (gpu, dtypes) = (inputs[0].backend(), program.dtypes(inputs));
    // The result and the record of faults take a binding each.
    let most = (gpu.0.limits.storage_buffers() - 2).min(OPERANDS - 1);
    let fits = inputs.len() <= most && program.constants.len() <= CONSTANTS;
    if !fits || dims.contains(&0) || !dtypes.iter().all(|&dtype| gpu.has(dtype)) {
        return program.replay(inputs);
    }
    check_constants(program)?;
    let inputs = inputs.iter().map(|x| x.clone().broadcast(dims)).collect::<Result<Vec<_>>>()?;
    let formula = |shader: &mut Shader<'_>, values: &[String]| {
        let (mut constants, mut stack) = (program.constants.iter().copied(), Vec::<(String, DType)>::new());
        for (&step, &dtype) in program.steps.iter().zip(&dtypes) {
            let operands = stack.split_off(stack.len() - step.operands());
            let value = match (step, &operands[..]) {
                (Step::Input(position), _) => values[position].clone(),
                (Step::Constant(_), _) => {
                    shader.constant(constants.next().expect("the step has its constant"), dtype)
                }
                (Step::Cast(_), [(x, from)]) => shader.cast(x, *from, dtype),
                (Step::Unary(kind), [(x, from)]) => shader.unary(kind.op(&mut constants), x, *from),
                (Step::Binary(op), [(a, _), (b, _)]) => shader.binary(op, a, b, dtype),
                (Step::Select, [(mask, _), (yes, _), (no, _)]) => {
                    shader.value(format_args!("select({no}, {yes}, {mask})"))
                }
                _ => unreachable!("each step has its operands"),
            };
            stack.push((value, dtype));
        }
        stack.swap_remove(0).0
    };
    map(&inputs.iter().collect::<Vec<_>>(), dtypes[dtypes.len() - 1], &formula).in_op("eval")
}
