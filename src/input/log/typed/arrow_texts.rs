//! Copies the texts of many rows of an Arrow array at once.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, GenericStringArray, OffsetSizeTrait, StringViewArray};

/// As `Frame::read_texts`.
pub fn copy(
    array: &dyn Array,
    rows: Range<usize>,
    text: &mut Vec<u8>,
    places: &mut Vec<Range<usize>>,
) -> bool {
    let first = places.len();
    if let Some(array) = array.as_string_view_opt() {
        copy_views(array, rows.clone(), text, places);
    } else if let Some(array) = array.as_string_opt::<i64>() {
        copy_plain(array, rows.clone(), text, places);
    } else if let Some(array) = array.as_string_opt::<i32>() {
        copy_plain(array, rows.clone(), text, places);
    } else {
        return false;
    }
    // A null may have bytes too.
    if let Some(nulls) = array.nulls() {
        for (place, row) in places[first..].iter_mut().zip(rows) {
            place.end =
                std::hint::select_unpredictable(nulls.is_valid(row), place.end, place.start);
        }
    }
    true
}

fn copy_plain<O: OffsetSizeTrait>(
    array: &GenericStringArray<O>,
    rows: Range<usize>,
    text: &mut Vec<u8>,
    places: &mut Vec<Range<usize>>,
) {
    let offsets = &array.value_offsets()[rows.start..=rows.end];
    let (first, last, start) = (offsets[0].as_usize(), offsets[rows.len()].as_usize(), text.len());
    text.extend_from_slice(&array.value_data()[first..last]);
    let moved = |offset: O| start + offset.as_usize() - first;
    places.extend(offsets.windows(2).map(|ends| moved(ends[0])..moved(ends[1])));
}

/// A view is 16 bytes: a length, and then a text of up to 12 bytes or the way to a longer one.
fn copy_views(
    array: &StringViewArray,
    rows: Range<usize>,
    text: &mut Vec<u8>,
    places: &mut Vec<Range<usize>>,
) {
    const LONGEST_INSIDE: usize = 12;
    for (row, view) in rows.clone().zip(&array.views()[rows]) {
        let (start, length) = (text.len(), *view as u32 as usize);
        if length > LONGEST_INSIDE && array.is_valid(row) {
            text.extend_from_slice(array.value(row).as_bytes());
        } else {
            text.extend_from_slice(&view.to_le_bytes()[4..]);
        }
        places.push(start..start + length);
    }
}
