//! `Id` as a `BIGINT` in every sqlx database.

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::{PgHasArrayType, PgTypeInfo};
use sqlx::{Database, Decode, Encode, Type};

macro_rules! as_bigint {
    ($id:ty $(, $of:ident)?) => {
        impl<DB: Database $(, $of)?> Type<DB> for $id
        where
            i64: Type<DB>,
        {
            fn type_info() -> DB::TypeInfo {
                i64::type_info()
            }

            fn compatible(ty: &DB::TypeInfo) -> bool {
                i64::compatible(ty)
            }
        }

        impl<'q, DB: Database $(, $of)?> Encode<'q, DB> for $id
        where
            i64: Encode<'q, DB>,
        {
            fn encode_by_ref(&self, buffer: &mut DB::ArgumentBuffer) -> Result<IsNull, BoxDynError> {
                i64::from(*self).encode_by_ref(buffer)
            }
        }

        impl<'r, DB: Database $(, $of)?> Decode<'r, DB> for $id
        where
            i64: Decode<'r, DB>,
        {
            fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
                Ok(Self::try_from(i64::decode(value)?)?)
            }
        }

        impl<$($of)?> PgHasArrayType for $id {
            fn array_type_info() -> PgTypeInfo {
                i64::array_type_info()
            }
        }
    };
}
for_each_id_type!(as_bigint);
