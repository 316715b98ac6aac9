//! The types that an adapter for `#[serde(with)]` takes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ExactNumber;
use crate::id::{Id, TypedId};

/// One way to write an ID.
pub trait Form: Serialize + DeserializeOwned {
    fn of(id: Id) -> Self;
    fn id(self) -> Id;
}

impl Form for ExactNumber {
    fn of(id: Id) -> Self {
        Self(id)
    }

    fn id(self) -> Id {
        self.0
    }
}

/// A type that holds IDs, and its twin that holds each in another form.
pub trait Ids {
    type As<F: Form>: Serialize + DeserializeOwned;

    fn wrapped<F: Form>(&self) -> Self::As<F>;
    fn unwrapped<F: Form>(wrapped: Self::As<F>) -> Self;
}

macro_rules! one_id {
    ($id:ty $(, $of:ident)?) => {
        impl<$($of)?> Ids for $id {
            type As<F: Form> = F;

            fn wrapped<F: Form>(&self) -> F {
                F::of((*self).into())
            }

            fn unwrapped<F: Form>(wrapped: F) -> Self {
                wrapped.id().into()
            }
        }
    };
}
one_id!(Id);
one_id!(TypedId<T>, T);

impl<T: Ids> Ids for Option<T> {
    type As<F: Form> = Option<T::As<F>>;

    fn wrapped<F: Form>(&self) -> Self::As<F> {
        self.as_ref().map(T::wrapped)
    }

    fn unwrapped<F: Form>(wrapped: Self::As<F>) -> Self {
        wrapped.map(T::unwrapped)
    }
}

impl<T: Ids> Ids for Vec<T> {
    type As<F: Form> = Vec<T::As<F>>;

    fn wrapped<F: Form>(&self) -> Self::As<F> {
        self.iter().map(T::wrapped).collect()
    }

    fn unwrapped<F: Form>(wrapped: Self::As<F>) -> Self {
        wrapped.into_iter().map(T::unwrapped).collect()
    }
}
