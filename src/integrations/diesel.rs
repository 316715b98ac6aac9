//! `Id` as a `BigInt` in every Diesel backend. The derives are on the type itself.

use diesel::backend::Backend;
use diesel::deserialize::{self, FromSql};
use diesel::serialize::{self, Output, ToSql};
use diesel::sql_types::BigInt;

macro_rules! as_bigint {
    ($id:ty $(, $of:ident)?) => {
        impl<DB: Backend $(, $of)?> ToSql<BigInt, DB> for $id
        where
            i64: ToSql<BigInt, DB>,
        {
            fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, DB>) -> serialize::Result {
                self.as_i64_ref().to_sql(out)
            }
        }

        impl<DB: Backend $(, $of)?> FromSql<BigInt, DB> for $id
        where
            i64: FromSql<BigInt, DB>,
        {
            fn from_sql(value: DB::RawValue<'_>) -> deserialize::Result<Self> {
                Ok(Self::try_from(i64::from_sql(value)?)?)
            }
        }
    };
}
for_each_id_type!(as_bigint);
