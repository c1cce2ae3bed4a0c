//! Writing a shader together with its parameters and bindings, and queueing it.

use std::fmt::Write;
use std::sync::Arc;

use super::device::Gpu;
use super::fault::Records;
use super::limits::ACCESS_WORK;
pub(super) use super::limits::GROUP;
use super::lock::lock;
use super::pipeline::Pipeline;
use super::pool::Allocation;
use super::queue::{Binding, Dispatch, OutOfMemory};
use super::stored::Place;
use super::trace;
use crate::backend::{Activation, Array, UnaryKind};
use crate::dtype::{Convert, DType, Scalar, with_dtype};
use crate::error::Result;
use crate::storage::nest::Axis;

/// The work in a statement, on average: some are one addition, and others a whole `exp`.
const STATEMENT_WORK: u64 = 16;

/// Fewer workgroups than this leave a device partly idle, and so finish no sooner.
const FEW_GROUPS: usize = 32;

/// The type in which shaders compute a dtype.
pub(super) fn working_type(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "bool",
        DType::I32 => "i32",
        DType::U32 => "u32",
        DType::I64 => "i64",
        _ => "f32",
    }
}

fn stored_type(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "u32",
        DType::F16 => "f16",
        _ => working_type(dtype),
    }
}

/// Functions that are added to a shader only if it calls them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Helper {
    /// `integer.wgsl`, for one dtype.
    Integer(DType),
    /// A float kernel, under its own name.
    Kernel(UnaryKind),
    /// The slope of an activation.
    Slope(Activation),
}

pub(super) struct Shader<'a> {
    pub(super) gpu: &'a Gpu,
    /// All that tells this shader from another, since the helpers follow from it.
    text: String,
    /// The statements of the function that is being written.
    lines: String,
    /// The first is zero; see `keep` in `library.wgsl`.
    parameters: Vec<u32>,
    bindings: Vec<Binding>,
    helpers: Vec<Helper>,
    names: usize,
    /// What an invocation does in one step, and how many steps it takes.
    step_work: u64,
    steps: usize,
    faults: bool,
    /// Those of the inputs, which the outputs inherit.
    records: Records,
    outputs: Vec<Arc<Allocation>>,
}

impl<'a> Shader<'a> {
    pub(super) fn new(gpu: &'a Gpu) -> Self {
        let (text, lines) = (String::with_capacity(2048), String::new());
        Self {
            gpu,
            text,
            lines,
            parameters: vec![0],
            bindings: Vec::new(),
            helpers: Vec::new(),
            names: 0,
            step_work: 0,
            steps: 1,
            faults: false,
            records: Records::default(),
            outputs: Vec::new(),
        }
    }

    /// Adds declarations.
    pub(super) fn declare(&mut self, text: impl std::fmt::Display) {
        writeln!(self.text, "{text}").expect("a string takes any text");
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Adds a statement that computes `expression`, and returns its name.
    pub(super) fn value(&mut self, expression: impl std::fmt::Display) -> String {
        let name = self.name("v");
        self.add_work(STATEMENT_WORK);
        writeln!(self.lines, "let {name} = {expression};").expect("a string takes any text");
        name
    }

    /// Declares a function that runs the statements so far, and then `last`.
    pub(super) fn function(&mut self, signature: &str, last: &str) {
        let lines = std::mem::take(&mut self.lines);
        self.declare(format_args!("fn {signature} {{\n{lines}{last}\n}}"));
    }

    pub(super) fn uses(&mut self, helper: Helper) {
        if !self.helpers.contains(&helper) {
            self.helpers.push(helper);
        }
    }

    /// Adds to the work of a step. Statements from [`Self::value`], and an access to each buffer, are counted anyway.
    pub(super) fn add_work(&mut self, work: u64) {
        self.step_work += work;
    }

    /// Says how many times an invocation goes through its statements.
    pub(super) fn repeats(&mut self, steps: usize) {
        self.steps = steps.max(1);
    }

    /// Lets the shader call `fault`.
    pub(super) fn may_fault(&mut self) {
        self.faults = true;
    }

    /// A `u32` that is not part of the source.
    pub(super) fn number(&mut self, value: usize) -> String {
        let place = self.parameters.len();
        self.parameters.push(value as u32);
        format!("parameters[{}].{}", place / 4, ["x", "y", "z", "w"][place % 4])
    }

    /// As [`Self::number`]. Positions wrap, so a negative stride needs no sign.
    pub(super) fn stride(&mut self, stride: isize) -> String {
        self.number(stride as usize)
    }

    /// A value in the working type of `dtype`.
    pub(super) fn constant(&mut self, value: Scalar, dtype: DType) -> String {
        let bits =
            if dtype.is_float() { f32::from_scalar(value).to_bits().into() } else { u64::from_scalar(value) };
        let low = self.number(bits as usize);
        match dtype {
            DType::Bool => format!("({low} != 0u)"),
            DType::I64 => {
                format!("bitcast<i64>(u64({low}) | (u64({}) << 32u))", self.number((bits >> 32) as usize))
            }
            _ => format!("bitcast<{}>({low})", working_type(dtype)),
        }
    }

    /// Adds statements that find element number `index` along `axes`. Returns its position in each of the first
    /// `operands`.
    pub(super) fn positions<const N: usize>(
        &mut self,
        axes: &[Axis<N>],
        operands: usize,
        index: &str,
    ) -> Vec<String> {
        let (mut positions, mut rest) = (vec!["0u".to_owned(); operands], index.to_owned());
        for (place, axis) in axes.iter().enumerate().rev() {
            let mut steps = rest.clone();
            if place > 0 {
                let len = self.number(axis.len);
                rest = self.value(format_args!("{steps} / {len}"));
                steps = self.value(format_args!("{steps} - {rest} * {len}"));
            }
            for (position, &stride) in positions.iter_mut().zip(&axis.strides) {
                *position += &format!(" + {steps} * {}", self.stride(stride));
            }
        }
        positions
    }

    fn bind(&mut self, name: &str, buffer: wgpu::Buffer, writes: bool, contents: &str) {
        self.declare_next_binding(name, writes, contents);
        self.bindings.push((buffer, writes));
        self.add_work(ACCESS_WORK);
    }

    fn declare_next_binding(&mut self, name: &str, writes: bool, contents: &str) {
        let (place, access) = (self.bindings.len() + 1, if writes { "read_write" } else { "read" });
        self.declare(format_args!("@group(0) @binding({place}) var<storage, {access}> {name}: {contents};"));
    }

    /// Returns the name of a function from a position, counted from the array's first element, to the value there.
    pub(super) fn input(&mut self, x: &Array<Gpu>) -> Result<String> {
        self.gpu.check_same(x.backend())?;
        let (name, working) = (self.name("read"), working_type(x.dtype));
        let value = match &x.buffer.place {
            Place::Device(memory) => {
                self.records.include(&lock(&memory.records).0);
                let (buffer, offset) = (self.name("buffer"), self.number(x.layout.offset));
                self.bind(&buffer, memory.buffer.clone(), false, &format!("array<{}>", stored_type(x.dtype)));
                format!("{working}({buffer}[{offset} + at])")
            }
            Place::Host(buffer) => {
                let only = with_dtype!(x.dtype, T in [Bool I32 U32 I64 F16 F32] => {
                    buffer.as_slice::<T>().get(x.layout.offset).map(T::to_scalar)
                });
                self.constant(only.unwrap_or(Scalar::Signed(0)), x.dtype)
            }
        };
        self.declare(format_args!("fn {name}(at: u32) -> {working} {{ return {value}; }}"));
        Ok(name)
    }

    /// Declares `write(position, value)`, and `written(position)`, for an array on the device.
    pub(super) fn output(&mut self, x: &Array<Gpu>) {
        self.named_output(x, "");
    }

    /// As [`Self::output`], with `suffix` after the names of both functions.
    pub(super) fn named_output(&mut self, x: &Array<Gpu>, suffix: &str) {
        let Place::Device(memory) = &x.buffer.place else { unreachable!("a result is made on the device") };
        let (working, stored, offset) =
            (working_type(x.dtype), stored_type(x.dtype), self.number(x.layout.offset));
        let value = if x.dtype == DType::F16 { "round_to_half(value)" } else { "value" };
        self.outputs.push(memory.clone());
        self.bind(&format!("results{suffix}"), memory.buffer.clone(), true, &format!("array<{stored}>"));
        self.declare(format_args!(
            "fn write{suffix}(at: u32, value: {working}) {{ results{suffix}[{offset} + at] = {stored}({value}); }}
            fn written{suffix}(at: u32) -> {working} {{ return {working}(results{suffix}[{offset} + at]); }}"
        ));
    }

    /// Queues `groups` workgroups. `body` has their number as `group`, and the invocation's within as `thread`.
    pub(super) fn run(mut self, groups: usize, body: &str) -> Result<()> {
        let grid_at = self.parameters.len();
        let [first, end, width] = [0; 3].map(|unset| self.number(unset));
        self.parameters.resize(self.parameters.len().next_multiple_of(4), 0);
        let vectors = self.parameters.len() / 4;
        self.declare(format_args!(
            "@group(0) @binding(0) var<uniform> parameters: array<vec4<u32>, {vectors}>;
            @compute @workgroup_size({GROUP})
            fn main(@builtin(workgroup_id) place: vec3<u32>, @builtin(local_invocation_index) thread: u32) {{
                let group = {first} + place.y * {width} + place.x;
                if group >= {end} {{ return; }}
                {body}
            }}"
        ));
        if self.faults {
            self.declare_next_binding("fault_record", true, "array<atomic<u32>, 4>");
            self.declare(include_str!("fault.wgsl"));
        }
        let device = &self.gpu.0;
        if !lock(&device.queue).pipelines.contains_key(&self.text) {
            let writes = self.bindings.iter().map(|&(_, writes)| writes).chain(self.faults.then_some(true));
            let pipeline = Pipeline::compile(&device.raw, &self.source(), writes);
            lock(&device.queue).pipelines.insert(self.text.clone(), pipeline);
        }
        self.dispatch(groups, grid_at).map_err(|shortage| self.gpu.out_of_memory(shortage))?;
        self.outputs.iter().for_each(|output| lock(&output.records).include(&self.records.0));
        self.gpu.check()
    }

    /// Queues the workgroups in runs that each fit a submission, setting the three parameters from `grid_at`.
    fn dispatch(&mut self, groups: usize, grid_at: usize) -> std::result::Result<(), OutOfMemory> {
        let limits = &self.gpu.0.limits;
        let group_work = self.step_work * (self.steps * GROUP) as u64;
        let most = (limits.work / group_work).clamp(1, groups as u64) as usize;
        // No read may close the record between here and the dispatches.
        let mut queue = lock(&self.gpu.0.queue);
        if self.faults {
            let record = queue.fault_record()?;
            self.bindings.push((record.buffer.clone(), true));
            self.records.include(&[record]);
        }
        (0..groups).step_by(most).try_for_each(|first| {
            let len = most.min(groups - first);
            let down = len.div_ceil(limits.adapter.max_compute_workgroups_per_dimension as usize);
            let across = len.div_ceil(down);
            self.parameters[grid_at..][..3].copy_from_slice(&[first, first + len, across].map(|n| n as u32));
            queue.dispatch(&Dispatch {
                key: &self.text,
                parameters: &self.parameters,
                bindings: &self.bindings,
                grid: [across as u32, down as u32],
                work: (group_work * len.max(FEW_GROUPS) as u64).min(limits.work).max(group_work * len as u64),
            })
        })
    }

    fn source(&self) -> String {
        let mut source = if self.gpu.has(DType::F16) { "enable f16;\n" } else { "" }.to_owned();
        source += include_str!("library.wgsl");
        for helper in &self.helpers {
            source += &match *helper {
                Helper::Integer(dtype) => include_str!("integer.wgsl").replace("INT", working_type(dtype)),
                Helper::Kernel(kind) => trace::function(kind),
                Helper::Slope(activation) => trace::slope(activation),
            };
        }
        source + &self.text
    }
}
