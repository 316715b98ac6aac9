//! What serde writes for our types, as JSON Schema (`schemars`) and as OpenAPI (`utoipa`).

/// One type's schema, whichever crate it is for.
struct Shape {
    name: &'static str,
    description: &'static str,
    /// The pattern and an example of a string; `None` for an integer.
    string: Option<(&'static str, &'static str)>,
}

const ID: Shape = Shape {
    name: "Id",
    description: "A 64-bit ID in decimal. It is a string, since JavaScript would round a number.",
    string: Some(("^[0-9]{1,19}$", "1541815603606036480")),
};

macro_rules! describe {
    ($shape:expr => $type:ty $(, $of:ident)?) => {
        #[cfg(feature = "schemars")]
        impl<$($of)?> schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                $shape.name.into()
            }

            fn schema_id() -> std::borrow::Cow<'static, str> {
                format!("nivis::{}", $shape.name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $shape.json_schema()
            }
        }

        #[cfg(feature = "utoipa")]
        impl<$($of)?> utoipa::PartialSchema for $type {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                $shape.open_api().into()
            }
        }

        #[cfg(feature = "utoipa")]
        impl<$($of)?> utoipa::ToSchema for $type {
            fn name() -> std::borrow::Cow<'static, str> {
                $shape.name.into()
            }
        }
    };
}

describe!(ID => crate::id::Id);
describe!(ID => crate::id::TypedId<T>, T);

#[cfg(feature = "serde")]
describe!(Shape {
    name: "ExactNumber",
    description: "A 64-bit ID. JavaScript rounds it.",
    string: None,
} => super::serde::ExactNumber);

#[cfg(feature = "public-id")]
describe!(Shape {
    name: "PublicId",
    description: "A public number of 14 characters. Case and hyphens are ignored.",
    string: Some(("^-*([0-9A-TV-Za-tv-z]-*){14}$", "8RVX5912MW0MBC")),
} => crate::id::PublicId);

impl Shape {
    #[cfg(feature = "schemars")]
    fn json_schema(&self) -> schemars::Schema {
        let description = self.description;
        match self.string {
            Some((pattern, example)) => schemars::json_schema!({
                "description": description, "type": "string", "pattern": pattern, "examples": [example]
            }),
            None => schemars::json_schema!({
                "description": description, "type": "integer", "format": "int64", "minimum": 0
            }),
        }
    }

    #[cfg(feature = "utoipa")]
    fn open_api(&self) -> utoipa::openapi::ObjectBuilder {
        use utoipa::openapi::{KnownFormat, ObjectBuilder, SchemaFormat, Type};

        let object = ObjectBuilder::new().description(Some(self.description));
        match self.string {
            Some((pattern, example)) => {
                object.schema_type(Type::String).pattern(Some(pattern)).examples([example])
            }
            None => object
                .schema_type(Type::Integer)
                .format(Some(SchemaFormat::KnownFormat(KnownFormat::Int64)))
                .minimum(Some(0)),
        }
    }
}
