//! `Id` as a `BIGINT` in `postgres` and `tokio-postgres`.

use std::error::Error;

use bytes::BytesMut;
use postgres_types::{FromSql, IsNull, ToSql, Type, accepts, to_sql_checked};

macro_rules! as_bigint {
    ($id:ty $(, $of:ident)?) => {
        impl<$($of)?> ToSql for $id {
            fn to_sql(
                &self,
                ty: &Type,
                out: &mut BytesMut,
            ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
                i64::from(*self).to_sql(ty, out)
            }

            accepts!(INT8);
            to_sql_checked!();
        }

        impl<$($of)?> FromSql<'_> for $id {
            fn from_sql(ty: &Type, raw: &[u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
                Ok(Self::try_from(i64::from_sql(ty, raw)?)?)
            }

            accepts!(INT8);
        }
    };
}
for_each_id_type!(as_bigint);
