"""SQLAlchemy and SQLModel."""

import asyncio

import pytest
import sqlalchemy as sa
import sqlmodel
from sqlalchemy import orm
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

import nivis
from nivis.pydantic import Id
from nivis.sqlalchemy import id_column
from nivis.sqlmodel import id_field


class Base(orm.DeclarativeBase):
    metadata = sqlmodel.SQLModel.metadata


class Annotated(Base):
    __tablename__ = "annotated"
    id: orm.Mapped[int] = id_column()


class Classic(orm.declarative_base(metadata=Base.metadata)):
    __tablename__ = "classic"
    id = id_column("id")
    other_id = sa.Column(sa.ForeignKey("annotated.id"))


class Data(orm.MappedAsDataclass, Base):
    __tablename__ = "data"
    id: orm.Mapped[int] = id_column(init=False)


class Shared(sqlmodel.SQLModel):
    id: Id | None = id_field()


class Model(Shared, table=True):
    pass


class OtherModel(Shared, table=True):
    pass


class PlainDefault(Base):
    __tablename__ = "plain"
    id = orm.mapped_column(sa.BigInteger, primary_key=True, default=nivis.next_id)


def url_of(site):
    return sa.make_url(site.url.replace("postgres:", "postgresql+psycopg:"))


@pytest.mark.parametrize("on_sqlite", [False, True])
def test_each_style_of_model_gets_its_key_at_the_insert(site, on_sqlite):
    nivis.configure(store=url_of(site))
    engine = sa.create_engine("sqlite://" if on_sqlite else url_of(site), poolclass=sa.StaticPool)
    Base.metadata.create_all(engine)
    rows = [cls() for cls in (Annotated, Classic, Data, Model, OtherModel) for _ in range(2)]
    assert {row.id for row in rows} == {None} and not nivis.status().ready
    with orm.Session(engine) as session:
        session.add_all([*rows, Annotated(id=7)])
        session.flush()
        session.execute(sa.insert(Classic), [{"other_id": rows[0].id}] * 3)
        ids = {row.id for row in rows} | set(session.scalars(sa.select(Classic.id)))
        assert len(ids) == 13 and {nivis.decode(id).node for id in ids} == {nivis.status().node}
        assert session.get(Annotated, 7)
        assert rows[-1].model_dump_json() == f'{{"id":"{rows[-1].id}"}}'
    engine.dispose()


def test_a_url_whose_password_is_hidden_is_refused(site):
    with pytest.raises(nivis.ConfigError, match="URL object itself"):
        nivis.configure(store=str(url_of(site)))


@pytest.mark.parametrize("model", [Annotated, Model, PlainDefault])
def test_the_loop_runs_while_an_async_session_waits_for_the_store(site, silent_store, model):
    async def main():
        engine = create_async_engine(url_of(site))
        async with engine.begin() as connection:
            await connection.run_sync(Base.metadata.create_all)
        async with AsyncSession(engine) as session:
            session.add(row := model())
            flush = asyncio.create_task(session.flush())
            while not nivis.status().failed_renewals:
                await asyncio.sleep(0.01)
            assert not flush.done()
            # Nothing else runs between these two, so the flush goes on with the new store.
            nivis.close()
            nivis.configure(store=site.url)
            await flush
            assert nivis.decode(row.id).node == nivis.status().node
        await engine.dispose()

    nivis.configure(store=silent_store, timeout=0.2)
    asyncio.run(main())


def test_sqlmodel_gives_64_bits_to_each_column_that_holds_an_id(site):
    site.script("""
        import os
        from nivis.pydantic import Id
        from sqlmodel import Field, Session, SQLModel, create_engine, select
        class Hero(SQLModel, table=True):
            number: int | None = Field(default=None, primary_key=True)
            team_id: Id = Field(foreign_key="team.id")
            rival_id: int | None = Field(foreign_key="team.id")
            elsewhere_id: Id | None = None
        assert str(Hero.__table__.c.team_id.type) == "BIGINT"
        from nivis.sqlmodel import id_field
        class Team(SQLModel, table=True):
            id: Id | None = id_field()
        engine = create_engine(os.environ["NIVIS_STORE"].replace("postgres:", "postgresql+psycopg:"))
        SQLModel.metadata.create_all(engine)
        with Session(engine) as session:
            session.add(team := Team())
            session.flush()
            session.add(Hero(team_id=team.id, rival_id=team.id, elsewhere_id=team.id))
            found = select(Hero).where(Hero.team_id == team.id, Hero.rival_id == team.id)
            assert session.exec(found).one().elsewhere_id == team.id
        assert str(Hero.__table__.c.number.type) == "INTEGER"
    """)
