//! Async tasks that found their tick full, and the one thread that gets IDs for all of them.
//!
//! A runtime's timers have steps of a millisecond. A task that slept on such a timer would wake at any
//! point of a tick, and a busy thread would nearly always have filled that tick by then. The helper thread
//! wakes at the start of a tick.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot::{self, Receiver, Sender};

use super::Generator;
use super::wait::{Patience, WaitLimit};
use crate::engine::{Caller, Engine};
use crate::events::EventCount;
use crate::id::Id;
use crate::lockfree::{Batch, Shards};
use crate::sys::thread;

#[derive(Debug, Default)]
pub(super) struct WaitingTasks(Mutex<Queue>);

#[derive(Debug, Default)]
struct Queue {
    tasks: VecDeque<Sender<Id>>,
    has_helper: bool,
}

impl WaitingTasks {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Generator {
    /// Takes a place in the queue. The helper may give up on the place, so the task must also go on trying
    /// by itself.
    pub(crate) fn join_queue(&self) -> Receiver<Id> {
        let ((sender, place), waiting) = (oneshot::channel(), &self.shared.waiting_tasks);
        let mut queue = waiting.lock();
        queue.tasks.push_back(sender);
        let had_helper = mem::replace(&mut queue.has_helper, true);
        drop(queue);
        if !had_helper {
            let helper = Helper { engine: self.engine.clone(), waiting: Some(waiting.clone()) };
            let patience = self.shared.patience;
            tokio::task::spawn_blocking(move || helper.run(patience));
        }
        place
    }

    /// Call this with an ID from the queue, on the thread that returns the ID to the user.
    pub(crate) fn left_queue_with(&self, id: Id) -> Id {
        self.shards.iter().for_each(Shards::drop_own_run);
        id
    }
}

struct Helper {
    engine: Arc<Engine>,
    /// `None` once the queue has been told that it has no helper any more.
    waiting: Option<Arc<WaitingTasks>>,
}

impl Helper {
    /// Ends when the queue is empty, or when it has had no ID for `max_wait`.
    fn run(mut self, patience: Patience) {
        let (counted_by_the_tasks, masks) = (EventCount::default(), *self.engine.masks());
        let new_limit = || WaitLimit::new(patience, &self.engine, &counted_by_the_tasks);
        let (mut limit, Some(waiting)) = (new_limit(), self.waiting.clone()) else { return };
        loop {
            // IDs are made under the lock, so that no task gets an ID that was made before the task joined
            // the queue.
            let mut queue = waiting.lock();
            queue.tasks.retain(|task| !task.is_closed());
            if queue.tasks.is_empty() {
                (queue.has_helper, self.waiting) = (false, None);
                return;
            }
            match self
                .engine
                .next_by_clocks(&mut Batch(queue.tasks.len() as u64), Caller::HasWaited)
            {
                Ok(run) => {
                    let served: Vec<_> = queue.tasks.drain(..masks.len_of(run) as usize).collect();
                    drop(queue);
                    for (task, index) in served.into_iter().zip(0..) {
                        // A task that was cancelled meanwhile leaves a gap.
                        let _ = task.send(Id::from_bits(run.first + index * masks.stride));
                    }
                    limit = new_limit();
                }
                Err(error) => {
                    drop(queue);
                    let Ok(nap) = limit.nap_after(error) else { return };
                    thread::sleep(nap);
                }
            }
        }
    }
}

/// Frees the waiting tasks, also if the runtime ends before the helper has run.
impl Drop for Helper {
    fn drop(&mut self) {
        if let Some(waiting) = self.waiting.take() {
            // The tasks are woken outside the lock.
            let _left_alone = mem::take(&mut *waiting.lock());
        }
    }
}
