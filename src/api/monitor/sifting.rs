//! Leaves out of a log what earlier runs have read, and what another of its files has too.

use std::io::{self, Read};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::extent::{Extent, Measured};
use super::log::Part;
use crate::base::diagnostic::codes::monitor::{HALF_A_RECORD, READ_BEFORE};
use crate::base::diagnostic::{Diagnostic, Result, counted};
use crate::base::host::Host;
use crate::input::decompress::to_text_bytes;
use crate::input::log::typed::csv::Csv;
use crate::input::unreadable;
use crate::monitor::config::Config;
use crate::monitor::state::format::File;
use crate::monitor::state::{Known, Novelty, Sequel, Start};

#[derive(Default)]
pub struct Sifted {
    /// Those that this run reads, each with the records that it passes over.
    pub files: Vec<File>,
    pub sequels: Vec<Sequel>,
    /// The new files that are left out since a longer one starts with them.
    pub within_others: Vec<File>,
    pub remarks: Vec<Diagnostic>,
}

/// A part of the log beside the state's files. A stream has no content.
struct Compared {
    part: Part,
    file: File,
    may_be_json: bool,
    is_blank: bool,
    starts: Vec<Start>,
}

impl Sifted {
    pub fn add_stream(&mut self, name: &Path) {
        let name = if name == Path::new("-") { "stdin".into() } else { name.display().to_string() };
        self.files.push(File { name, ..File::default() });
        self.sequels.push(Sequel::default());
    }

    /// The parts that have something new. The state's files get the names that they have now.
    pub fn sift(
        &mut self,
        host: &dyn Host,
        config: &Config,
        parts: Vec<Part>,
        old: &mut [File],
    ) -> Result<Vec<Part>> {
        let known = Known::new(old);
        let all = parts.into_iter().map(|part| Compared::new(host, config, part, &known));
        let mut all = all.collect::<Result<Vec<_>>>()?;
        keep_true_starts(&mut all, old);
        let is_within_another = within_others(host, &all, old)?;
        let (mut kept, mut skipped, mut contents) = (Vec::new(), 0, FxHashSet::default());
        for (own, is_within_another) in all.into_iter().zip(is_within_another) {
            let was_read = own.was_read(old);
            let Compared { mut part, mut file, is_blank, starts, .. } = own;
            if part.is_stream {
                self.add_stream(&part.path);
                kept.push(part);
                continue;
            }
            let was_empty = was_read && starts.iter().all(|start| old[start.file].records == 0);
            let is_copy = !is_blank
                && !was_empty
                && !contents.insert((file.block.clone(), file.content.clone()));
            for start in starts.iter().filter(|_| !is_copy && (was_read || !is_within_another)) {
                old[start.file].name.clone_from(&file.name);
            }
            if is_copy || was_read || is_within_another {
                skipped += 1;
                if !is_copy && !was_read {
                    self.within_others.push(File { is_part: true, stem: None, ..file });
                }
                continue;
            }
            part.read_before = starts.last().map_or(0, |longest| old[longest.file].records);
            let completed_line =
                starts.last().and_then(|it| it.cut_line).filter(|_| part.read_before > 0);
            if completed_line.is_some() {
                part.read_before -= 1;
                self.remarks.push(half_a_record(&file.name));
            }
            file.records = part.read_before;
            let of = Some(starts.iter().map(|start| start.file).collect());
            self.sequels.push(Sequel { of, completed_line });
            self.files.push(file);
            kept.push(part);
        }
        if skipped > 0 {
            let files = counted(skipped, "file", "files");
            let message = format!("skipped {files} whose content has been read");
            self.remarks.push(Diagnostic::new(READ_BEFORE, message));
        }
        Ok(kept)
    }
}

impl Compared {
    fn new(host: &dyn Host, config: &Config, mut part: Part, known: &Known) -> Result<Compared> {
        let block = config.shape.block_for(&part.path)?;
        let (name, may_be_json) =
            (part.path.display().to_string(), !config.shape.of_block(block).is_lined());
        let mut file = File { name, block: config.blocks[block].name.clone(), ..File::default() };
        if part.is_stream {
            return Ok(Compared { part, file, may_be_json, is_blank: true, starts: Vec::new() });
        }
        let (Novelty { content, stem, is_blank, starts }, extent) =
            compare(host, &part.path, &|bytes| known.compare(bytes, may_be_json))?;
        (file.content, file.stem, part.extent) = (Some(content), stem, Some(extent));
        Ok(Compared { part, file, may_be_json, is_blank, starts })
    }

    fn was_read(&self, old: &[File]) -> bool {
        self.starts.iter().any(|start| old[start.file].content == self.file.content)
    }
}

/// Equal bytes are not always the same file.
fn keep_true_starts(all: &mut [Compared], old: &mut [File]) {
    let present = FxHashSet::from_iter(all.iter().flat_map(|own| {
        let of_its_block = own.starts.iter().filter(|it| old[it.file].block == own.file.block);
        of_its_block.map(|start| start.file)
    }));
    for Compared { file, starts, .. } in all {
        starts.retain(|start| {
            let other = &mut old[start.file];
            let is_equal = other.content == file.content;
            if other.records == 0 && !other.is_part {
                // All files without records are alike, and each may be an export that failed. So
                // may this one, if it is ever empty again.
                if other.name == file.name && !is_equal {
                    other.content = None;
                }
                return other.name == file.name && is_equal;
            }
            // Rotation may take a file out of its block's pattern.
            let has_moved = is_equal && file.block.is_empty() && !present.contains(&start.file);
            (other.block == file.block || has_moved) && (is_equal || !other.is_part)
        });
    }
}

/// For each file, whether it is new and another of its block starts with it, as with a copy of a
/// file that has grown since.
fn within_others(host: &dyn Host, all: &[Compared], old: &[File]) -> Result<Vec<bool>> {
    let if_new = |own: &Compared| match own.is_blank || own.was_read(old) {
        true => File::default(),
        false => own.file.clone(),
    };
    let (new, mut found) =
        (Known::new(&Vec::from_iter(all.iter().map(if_new))), vec![false; all.len()]);
    let length = |file: &File| file.content.as_ref().map(|content| content.bytes);
    for Compared { part, file, may_be_json, .. } in all {
        let Some(most) = file.content.as_ref().and_then(|it| new.longest_within(it)) else {
            continue;
        };
        let read = compare(host, &part.path, &|bytes| new.compare(bytes.take(most), *may_be_json));
        for start in read?.0.starts {
            let other = &all[start.file].file;
            found[start.file] |= other.block == file.block && length(other) < length(file);
        }
    }
    Ok(found)
}

/// What is no text, such as Parquet, is compared as it is.
fn compare(
    host: &dyn Host,
    path: &Path,
    with: &dyn Fn(&mut dyn Read) -> io::Result<Novelty>,
) -> Result<(Novelty, Extent)> {
    let open = || match host.frame(path) {
        Some(frame) => Ok(Box::new(Csv::without_header(frame)) as Box<dyn Read + Send>),
        None => host.open(path),
    };
    let read = || {
        let mut file = Measured::new(open()?);
        let compared = to_text_bytes(Box::new(&mut file)).ok().map(|mut text| with(&mut text));
        if let Some(novelty) = compared {
            return Ok((novelty?, file.extent()));
        }
        let mut file = Measured::new(open()?);
        Ok((with(&mut file)?, file.extent()))
    };
    read().map_err(|error: io::Error| unreadable(path, &error))
}

fn half_a_record(name: &str) -> Diagnostic {
    let message = format!("an earlier run read the last line of `{name}` before it was whole");
    Diagnostic::new(HALF_A_RECORD, message)
        .note("that record is read again, so it counts twice")
        .help("have the log written in whole lines, or name only the files that are finished")
}
