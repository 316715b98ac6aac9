//! What the process knows of its generators: which nodes of the default namespace they use, with
//! a store or without, and what a forked child must stop.

#[cfg(feature = "store")]
pub(crate) mod leased;

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::shared::Running;
use crate::clock::{CycleCounter, Mode};
use crate::engine::{Engine, Setup, Start};
use crate::error::{Error, ErrorKind};
use crate::layout::Layout;
use crate::sys::fork;
use crate::time::Tick;

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    engines: Vec::new(),
    uses: Vec::new(),
    #[cfg(feature = "store")]
    at_exit: None,
    before_fork: None,
});

pub(crate) struct Registry {
    engines: Vec<Weak<Engine>>,
    /// For each set of nodes: the open generators, and the closed generator with the latest IDs.
    uses: Vec<Use>,
    /// The leased generators to close when the process exits. `None` until the exit is watched.
    #[cfg(feature = "store")]
    pub(crate) at_exit: Option<Vec<Weak<super::SharedState>>>,
    /// Work that a fork must wait for.
    pub(crate) before_fork: Option<fn()>,
}

struct Use {
    geometry: Layout,
    nodes: Range<u64>,
    engine: Arc<Engine>,
    /// `None` for a leased generator.
    storeless: Option<(Setup, Weak<Running>)>,
    /// Whether a leased generator has set out to claim other nodes since these.
    may_have_moved: bool,
    /// Whether the generator was open when this process was forked. It then goes on in the parent.
    in_parent: bool,
}

impl Use {
    fn overlaps(&self, geometry: Layout, nodes: &Range<u64>) -> bool {
        self.geometry == geometry && self.nodes.start < nodes.end && nodes.start < self.nodes.end
    }

    /// Whether IDs may still be made on these nodes.
    fn is_open(&self) -> bool {
        let has_moved_on = self.may_have_moved && !self.engine.has_node(self.nodes.start);
        self.in_parent || !(self.engine.is_closed() || has_moved_on)
    }

    fn end(&self) -> Tick {
        self.engine.first_unused_tick()
    }
}

/// Whether a new storeless generator shares an engine, or gets a new one.
pub(super) enum Found {
    /// The new generator has been counted as a user of this engine.
    Open(Arc<Running>),
    New(Start),
}

/// Locks the registry. It first installs the fork handlers, so that no fork can leave the registry locked.
pub(crate) fn lock() -> Result<MutexGuard<'static, Registry>, Error> {
    static WATCHING: AtomicBool = AtomicBool::new(false);
    fork::watch(&WATCHING, [before_fork, in_parent, in_child])
        .map_err(|cause| Error::system("a fork handler", cause))?;
    Ok(lock_unwatched())
}

fn lock_unwatched() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Registry {
    /// Makes an engine that a forked child will stop. Making it under the lock also keeps a fork
    /// out of the counter's one-time calibration.
    pub(crate) fn engine(
        &mut self,
        setup: &Setup,
        start: Option<Start>,
    ) -> Result<Arc<Engine>, Error> {
        let engine = Arc::new(Engine::new(setup, start)?);
        // A leased generator has a thread do this.
        if setup.clock.mode == Mode::Precise && start.is_some() {
            CycleCounter::calibrate();
        }
        self.engines.retain(|engine| engine.strong_count() > 0);
        self.engines.push(Arc::downgrade(&engine));
        Ok(engine)
    }

    /// The engine that runs on these nodes, or else where a new one must start.
    /// `now` is the wall clock's tick when building began.
    pub(super) fn find(
        &self,
        setup: &Setup,
        nodes: &Range<u64>,
        now: Tick,
    ) -> Result<Found, Error> {
        let geometry = setup.layout.geometry();
        let (mut floor, mut same) = (Tick(0), None);
        for used in self.uses.iter().filter(|used| used.overlaps(geometry, nodes)) {
            let node = used.nodes.start.max(nodes.start);
            if used.in_parent {
                return Err(in_use(
                    node,
                    "the process that this one was forked from; take another node, or use a store",
                ));
            }
            let Some((theirs, running)) = &used.storeless else {
                if used.is_open() {
                    return Err(in_use(
                        node,
                        "a generator of this process that has leased it; clone that one, or take another node",
                    ));
                }
                floor = floor.max(used.end());
                continue;
            };
            if let Some(running) = running.upgrade().filter(|it| used.is_open() && it.has_users()) {
                let essence = |setup: &Setup| (setup.clock.mode, setup.max_lead);
                if used.nodes != *nodes || essence(theirs) != essence(setup) {
                    return Err(in_use(
                        node,
                        "a generator of this process with another clock, lead or node_count; clone that one, or take another node",
                    ));
                }
                if let Some(running) = running.join() {
                    return Ok(Found::Open(running));
                }
            }
            // The old generator's last clone may be in the middle of being dropped, so close its engine
            // here.
            let after = used.engine.hand_over();
            if used.nodes == *nodes {
                same = Some((after, used.end()));
            } else {
                floor = floor.max(used.end());
            }
        }
        Ok(Found::New(match same {
            Some((after, end)) if end > floor => after,
            // An earlier process may have used this very tick.
            _ => Start::Fixed { node: nodes.start, floor: floor.max(now.next()) },
        }))
    }

    pub(super) fn record(&mut self, setup: Setup, nodes: Range<u64>, running: &Arc<Running>) {
        let geometry = setup.layout.geometry();
        // The new generator starts after the last ID of the earlier ones on these nodes, so they can be
        // forgotten.
        self.uses.retain(|used| (used.geometry, &used.nodes) != (geometry, &nodes));
        self.uses.push(Use {
            geometry,
            nodes,
            engine: running.engine.clone(),
            storeless: Some((setup, Arc::downgrade(running))),
            may_have_moved: false,
            in_parent: false,
        });
    }
}

/// Fails if a generator of this process, of any namespace, is making IDs of this layout on `node`.
pub(crate) fn refuse_open_node(layout: Layout, node: u64) -> Result<(), Error> {
    let uses_it = |engine: Arc<Engine>| {
        engine.layout().geometry() == layout.geometry()
            && engine.is_in_real_use()
            && engine.has_node(node)
    };
    match lock()?.engines.iter().filter_map(Weak::upgrade).any(uses_it) {
        true => Err(in_use(node, "a generator of this process; reserve a node for the back-fill")),
        false => Ok(()),
    }
}

fn in_use(node: u64, by: &str) -> Error {
    Error::new(ErrorKind::NodeInUse, format!("node {node} is in use by {by}"))
}

thread_local! {
    /// The lock, while this thread forks. `ManuallyDrop`, so that the slot has no destructor and
    /// is there for as long as the thread is.
    static FORKING: Cell<Option<ManuallyDrop<MutexGuard<'static, Registry>>>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    let registry = FORKING.take().unwrap_or_else(|| ManuallyDrop::new(lock_unwatched()));
    registry.before_fork.iter().for_each(|finish| finish());
    FORKING.set(Some(registry));
}

fn after_fork() -> Option<MutexGuard<'static, Registry>> {
    FORKING.take().map(ManuallyDrop::into_inner)
}

extern "C" fn in_parent() {
    drop(after_fork());
}

extern "C" fn in_child() {
    let Some(mut registry) = after_fork() else { return };
    for used in &mut registry.uses {
        used.in_parent = used.is_open();
    }
    for engine in registry.engines.iter().filter_map(Weak::upgrade) {
        engine.close_in_child();
    }
}
