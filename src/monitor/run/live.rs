//! Monitors records as they come, perhaps held back by `--late`, and acts while a stream is silent.

use std::cell::RefCell;
use std::io::{self, Read};
use std::time::Duration;

use super::doubts::Bearing;
use super::evaluate::Scratch;
use super::pass::Pass;
use super::report::Stop;
use crate::input::log::order::{Delayer, Ordered};
use crate::input::log::time::{SECOND, Time};
use crate::input::log::{Batch, Contents, LogFile};

/// After this long a stream counts as having nothing more for now. Without `--late`, it is also how
/// long a record may take to come.
const PATIENCE: Duration = Duration::from_secs(1);

/// What a stream's reader gives as its error when it has nothing. It may then be read again.
#[derive(Clone, Copy, Debug)]
pub enum Silence {
    Lasting(Duration),
    /// The run is to end here.
    Final,
}

impl std::fmt::Display for Silence {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the stream is silent")
    }
}

impl std::error::Error for Silence {}

/// Tells `wait` of each silence, and goes on reading for as long as that says so.
struct Patient<'a> {
    reader: Box<dyn Read + 'a>,
    wait: &'a dyn Fn(Silence) -> bool,
}

impl Read for Patient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.reader.read(buffer);
            let silence = read.as_ref().err().and_then(|error| error.get_ref()?.downcast_ref());
            if !silence.is_some_and(|&silence| (self.wait)(silence)) {
                return read;
            }
        }
    }
}

struct Live<'p, 'a, 'l> {
    pass: &'p mut Pass<'a, 'l>,
    delay: Option<(Time, Delayer)>,
    ready: Batch,
    scratch: Scratch,
    /// What went wrong during a silence.
    stop: Option<Stop>,
}

/// `may_wait` says whether one of the files is a stream.
pub(super) fn read(
    pass: &mut Pass,
    files: Vec<LogFile>,
    (delay, may_wait): (Option<Time>, bool),
) -> Result<Contents, Stop> {
    let config = pass.idle.config;
    pass.timeline.has_steps &= delay.is_none();
    let live = RefCell::new(Live {
        pass,
        delay: delay.map(|delay| (delay, Delayer::new(delay))),
        ready: Batch::new(config.fields.len()),
        scratch: Scratch::new(config),
        stop: None,
    });
    // The log waits for input only once it has handed out all the records that it has.
    let wait = |silence| {
        let mut live = live.borrow_mut();
        live.stop = live.wait(silence).err();
        live.stop.is_none() && !live.pass.is_stopped
    };
    let patient = files
        .into_iter()
        .map(|it| LogFile { reader: Box::new(Patient { reader: it.reader, wait: &wait }), ..it });
    let mut log = live.borrow().pass.open(patient.collect())?;
    loop {
        let next = log.next_batch();
        let mut live = live.borrow_mut();
        live.stop.take().map_or(Ok(()), Err)?;
        match next {
            Ok(Some(batch)) => live.take(batch)?,
            Err(error) if !live.pass.is_stopped => return Err(error.into()),
            _ => break live.close()?,
        }
        if log.may_wait() {
            live.pass.pause(may_wait)?;
        }
    }
    Ok(log.into_contents())
}

impl Live<'_, '_, '_> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        self.pass.pass_on_remarks(batch);
        let Some((_, delayer)) = &mut self.delay else { return self.pass.read_batch(batch) };
        let mut late = None;
        let pushed = self.pass.with_keys((batch, &self.scratch), |keys, record| {
            let doubt = keys.filter(|_| late.is_none()).and_then(|keys| delayer.lateness(keys[0]));
            late = late.take().or(doubt.map(|doubt| (doubt, batch.place(record))));
            delayer.push(keys, batch, record)
        });
        if let Some((doubt, place)) = late {
            for &monitor in &self.pass.ordered {
                self.pass.idle.raise(Bearing::Monitor(monitor), "late", b"", || doubt.clone());
            }
            self.pass.place_doubts(place);
        }
        self.pass.read_ready(delayer, &mut self.ready)?;
        Ok(pushed?)
    }

    /// At the end of the log no earlier record can come. After a stop one still can.
    fn close(&mut self) -> Result<(), Stop> {
        let Some((_, delayer)) = &mut self.delay else { return Ok(()) };
        delayer.close();
        if !self.pass.is_stopped {
            return self.pass.read_ready(delayer, &mut self.ready);
        }
        let empty = || Batch::new(self.pass.idle.config.fields.len());
        let mut held = vec![empty()];
        while let Some(last) = held.last_mut()
            && delayer.fill(last)?
        {
            held.push(empty());
        }
        self.pass.held = held;
        Ok(())
    }

    fn wait(&mut self, silence: Silence) -> Result<(), Stop> {
        match (silence, self.pass.settings.wall_clock) {
            (Silence::Final, _) => self.pass.is_stopped = true,
            (Silence::Lasting(length), Some(now)) if length >= PATIENCE => self.reach(now())?,
            _ => {}
        }
        self.pass.pause(true)
    }

    /// The clock moves only as far as deadlines are passed, so that a record which comes a little
    /// after its time is behind it only if that matters.
    fn reach(&mut self, now: Time) -> Result<(), Stop> {
        let mut complete = now - Time::from(PATIENCE.as_secs()) * SECOND;
        if let Some((delay, delayer)) = &mut self.delay {
            delayer.reach(now);
            complete = now - *delay;
            self.pass.read_ready(delayer, &mut self.ready)?;
        }
        let pass = &mut *self.pass;
        pass.tell_all()?;
        while let Some(due) = pass.engine.next_due().filter(|&due| due <= complete) {
            pass.set_to = due.max(pass.engine.now().unwrap_or(due));
            pass.move_clock(pass.set_to, pass.step + 1)?;
        }
        Ok(())
    }
}
