//! Copying short or closely spaced items by shuffling bytes in registers.
//!
//! A few rows of the target make a group, which fills a few registers of 16 bytes. Each register takes its bytes from up
//! to four windows of the source, by a table that is the same for every group. That one loop reverses, thins out,
//! repeats, interleaves and separates elements of any width.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use super::bytes::Bytes;
use super::plane::Plane;
use crate::cpu::machine::isa::{dispatch_256, has_byte_shuffle};
use crate::storage::nest::{Axis, Position};

/// The bytes of a register.
const WIDTH: usize = 16;

/// The most registers in a group, and the most windows for a register.
const REGISTERS: usize = 8;
const WINDOWS: usize = 4;

/// Each register is written for so many groups before the next is. They stay in the first-level cache.
const BLOCK: usize = 128;

/// How one register of a group is made. Offsets are from the group's first item.
#[derive(Clone, Copy, Default)]
struct Recipe {
    to: usize,
    windows: usize,
    from: [isize; WINDOWS],
    /// For each window and each byte of the register, the byte to take. One that is out of range gives zero.
    tables: [[u8; WIDTH]; WINDOWS],
}

pub(super) struct Shuffle {
    plane: Plane,
    /// The rows of a group.
    height: usize,
    registers: usize,
    recipes: [Recipe; REGISTERS],
    /// The least and the greatest offset of any window.
    reach: [isize; 2],
}

impl Shuffle {
    /// Copies one row of `plane` at a time, as a plane of one column.
    pub(super) fn of_line(Plane { item, columns, .. }: Plane) -> Option<Self> {
        let only = Axis { len: 1, strides: [0, item as isize, 0] };
        (item < 8).then(|| Self::of_rows(Plane { item, rows: columns, columns: only }))?
    }

    /// Copies a whole plane, if its rows are short and a few windows hold the bytes of each register.
    pub(super) fn of_rows(plane @ Plane { item, rows, columns }: Plane) -> Option<Self> {
        let row = item.saturating_mul(columns.len);
        let height = match row {
            WIDTH.. => 1,
            _ if rows.strides[1] != row as isize => return None,
            _ if WIDTH % row <= 4 => WIDTH / row,
            _ => 4 * WIDTH / row,
        };
        let (len, most_item) = (height * row, if columns.strides[0] == 0 { 8 } else { 7 });
        let fits = item <= most_item && len <= REGISTERS * WIDTH && rows.len >= height.max(4);
        if !(fits && columns.strides[1] == item as isize && has_byte_shuffle()) {
            return None;
        }
        // The source of each unit of the group. No unit straddles two items or two registers.
        let (unit, mut sources, mut next) = (1 << item.trailing_zeros(), [0; REGISTERS * WIDTH], 0);
        for first in (0..height as isize).map(|row| row * rows.strides[0]) {
            for from in (0..columns.len as isize).map(|column| first + column * columns.strides[0]) {
                for part in 0..item >> item.trailing_zeros() {
                    sources[next] = from + (part * unit) as isize;
                    next += 1;
                }
            }
        }
        // A group that does not fill its one register writes more, which the next rows then overwrite.
        let (last, len) = (sources[next - 1], len.max(WIDTH));
        sources[next..len >> item.trailing_zeros()].fill(last);
        let (registers, recipes) = (len.div_ceil(WIDTH), [Recipe::default(); REGISTERS]);
        let mut shuffle = Self { plane, height, registers, recipes, reach: [0; 2] };
        for (index, recipe) in shuffle.recipes[..registers].iter_mut().enumerate() {
            // The last register may overlap the one before.
            let to = (index * WIDTH).min(len - WIDTH);
            *recipe = Recipe::new(
                to,
                &sources[to >> item.trailing_zeros()..][..WIDTH >> item.trailing_zeros()],
                unit,
            )?;
            let [least, greatest] = shuffle.reach;
            shuffle.reach = [least.min(recipe.from[0]), greatest.max(recipe.from[recipe.windows - 1])];
        }
        Some(shuffle)
    }

    pub(super) fn copy(&self, bytes: &mut Bytes<'_>, origin: Position) {
        let (Self { plane, height, reach, .. }, rows) = (self, self.plane.rows);
        // A window may reach past the items that it is for, and near the ends of the buffer that is too far.
        let is_readable = |row: usize| {
            let from = rows.advance(origin, row)[0] as isize;
            from + reach[0] >= 0 && from + reach[1] + WIDTH as isize <= bytes.source.len() as isize
        };
        let mut start = 0;
        while start < rows.len && !is_readable(start) {
            start += 1;
        }
        let spare_rows = usize::from(height * plane.item * plane.columns.len < WIDTH);
        let mut count = (rows.len - start).saturating_sub(spare_rows) / height;
        while count != 0 && !is_readable(start + (count - 1) * height) {
            count -= 1;
        }
        let groups = Axis { len: count, strides: rows.strides.map(|stride| stride * *height as isize) };
        dispatch_256!(simd => self.copy_groups(simd, bytes, groups, rows.advance(origin, start)));
        for rest in [0..start, start + count * height..rows.len].into_iter().filter(|rest| !rest.is_empty()) {
            Plane { rows: rows.with_len(rest.len()), ..*plane }
                .copy_singly(bytes, rows.advance(origin, rest.start));
        }
    }

    #[inline(always)]
    fn copy_groups<S: Simd>(&self, simd: S, bytes: &mut Bytes<'_>, groups: Axis, origin: Position) {
        let (block, mut first) = (if self.registers == 1 { groups.len } else { BLOCK }, 0);
        while first < groups.len {
            let (at, along) = (groups.advance(origin, first), groups.with_len(block.min(groups.len - first)));
            for recipe in &self.recipes[..self.registers] {
                match recipe.windows {
                    1 => recipe.run::<1, S>(simd, bytes, along, at),
                    2 => recipe.run::<2, S>(simd, bytes, along, at),
                    3 => recipe.run::<3, S>(simd, bytes, along, at),
                    _ => recipe.run::<WINDOWS, S>(simd, bytes, along, at),
                }
            }
            first += block;
        }
    }
}

impl Recipe {
    /// Covers the `sources` of a register's units with windows, in ascending order.
    fn new(to: usize, sources: &[isize], unit: usize) -> Option<Self> {
        let (mut recipe, mut next) = (Self { to, ..Self::default() }, sources.iter().copied().min());
        while let Some(start) = next.take() {
            *recipe.from.get_mut(recipe.windows)? = start;
            let table = &mut recipe.tables[recipe.windows];
            *table = [u8::MAX; WIDTH];
            for (index, &source) in sources.iter().enumerate().filter(|&(_, &source)| source >= start) {
                match (source - start) as usize {
                    place if place + unit <= WIDTH => {
                        (0..unit).for_each(|byte| table[index * unit + byte] = (place + byte) as u8);
                    }
                    _ => next = Some(next.map_or(source, |next| next.min(source))),
                }
            }
            recipe.windows += 1;
        }
        Some(recipe)
    }

    #[inline(always)]
    fn run<const K: usize, S: Simd>(&self, simd: S, bytes: &mut Bytes<'_>, along: Axis, at: Position) {
        let (from, tables) = (std::array::from_fn(|k| at[0].wrapping_add_signed(self.from[k])), self.tables);
        bytes.stream::<u8, WIDTH, K>(
            along,
            from,
            at[1] + self.to,
            #[inline(always)]
            |windows| {
                let mut register = u8x16::splat(simd, 0);
                for k in 0..K {
                    let table = u8x16::load_array(simd, tables[k]);
                    register |= u8x16::load_array(simd, windows[k]).swizzle_dyn_precise(table);
                }
                register.into()
            },
        );
    }
}
