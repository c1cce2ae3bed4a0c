//! A workgroup divided into teams, each of which folds its members' values in shared memory.

use super::shader::{GROUP, Shader, working_type};
use crate::dtype::{BinaryOp, DType};

#[derive(Clone, Copy)]
pub(super) struct Teams {
    /// The invocations in a team, a power of two.
    pub(super) size: usize,
    /// Whether a team's members are neighbours. If not, its neighbours are the other teams' members.
    adjacent: bool,
    /// The elements in a team's run.
    len: usize,
}

impl Teams {
    /// For runs of `len` elements that lie side by side.
    pub(super) fn along_rows(len: usize) -> Self {
        Self { size: len.div_ceil(4).next_power_of_two().min(GROUP), adjacent: true, len }
    }

    /// For `count` runs of `len` elements, where the runs' first elements lie side by side.
    pub(super) fn down_columns(len: usize, count: usize) -> Self {
        Self {
            size: len.div_ceil(16).next_power_of_two().min(GROUP / count.min(32).next_power_of_two()),
            adjacent: false,
            len,
        }
    }

    /// The workgroups that `count` teams fill.
    pub(super) fn groups(self, count: usize) -> usize {
        count.div_ceil(GROUP / self.size)
    }

    /// Declares `team_size()`, and `team_of` and `member_of` an invocation.
    pub(super) fn declare(self, shader: &mut Shader<'_>) {
        shader.repeats(self.len.div_ceil(self.size));
        let [size, gap] =
            [self.size, if self.adjacent { 1 } else { GROUP / self.size }].map(|value| shader.number(value));
        shader.declare(format_args!(
            "fn team_size() -> u32 {{ return {size}; }}
            fn member_gap() -> u32 {{ return {gap}; }}
            fn member_of(thread: u32) -> u32 {{ return thread / {gap} % {size}; }}
            fn team_of(group: u32, thread: u32) -> u32 {{
                return group * ({GROUP}u / {size}) + thread % {gap} + thread / ({gap} * {size}) * {gap};
            }}"
        ));
    }
}

/// Declares `<name>_pair(a, b)`, which is `op`, and `<name>(value, thread)`, which every invocation must call,
/// and which returns `op` over its team's values.
pub(super) fn declare_fold(shader: &mut Shader<'_>, name: &str, op: BinaryOp, dtype: DType) {
    let (working, result) = (working_type(dtype), shader.binary(op, "a", "b", dtype));
    shader.function(
        &format!("{name}_pair(a: {working}, b: {working}) -> {working}"),
        &format!("return {result};"),
    );
    shader.declare(format_args!(
        "var<workgroup> {name}_values: array<{working}, {GROUP}>;
        fn {name}(value: {working}, thread: u32) -> {working} {{
            let member = member_of(thread);
            workgroupBarrier();
            {name}_values[thread] = value;
            workgroupBarrier();
            for (var reach = team_size() / 2u; reach > 0u; reach /= 2u) {{
                if member < reach {{
                    {name}_values[thread] = {name}_pair({name}_values[thread], {name}_values[thread + reach * member_gap()]);
                }}
                workgroupBarrier();
            }}
            return {name}_values[thread - member * member_gap()];
        }}"
    ));
}
