from datetime import date, datetime, timedelta, timezone

import pytest

import nivis

TWEET = 1541815603606036480
TWEETED = datetime(2022, 6, 28, 16, 7, 40, 105_000, tzinfo=timezone.utc)
MILLISECOND = timedelta(milliseconds=1)


def test_decoding_needs_no_store_and_follows_the_layout_that_is_set(monkeypatch):
    parts = nivis.Parts(time=TWEETED, node=378, sequence=0, datacenter=11, worker=26)
    assert nivis.decode(TWEET, layout="twitter") == parts != nivis.decode(TWEET)
    monkeypatch.setenv("NIVIS_LAYOUT", "twitter")
    assert nivis.decode(TWEET) == parts
    nivis.configure(layout="js-safe")
    with pytest.raises(nivis.InvalidIdError, match="different layout"):
        nivis.decode(TWEET)


def test_a_range_has_its_start_and_not_its_end():
    local = TWEETED.astimezone(timezone(timedelta(hours=5, minutes=45)))
    first, last = nivis.id_range(local, TWEETED + MILLISECOND, layout="twitter")
    assert (first, last) == (TWEET >> 22 << 22, TWEET | (1 << 22) - 1)
    assert nivis.id_range(TWEETED - MILLISECOND, TWEETED, layout="twitter")[1] == first - 1
    assert nivis.id_range(TWEETED, TWEETED) == (1, 0)
    ever = (time.replace(tzinfo=timezone.utc) for time in (datetime.min, datetime.max))
    assert nivis.id_range(*ever) == (0, 2**63 - 1)


def test_a_range_guesses_nothing():
    with pytest.raises(ValueError, match="start has no time zone"):
        nivis.id_range(datetime(2026, 1, 1), TWEETED)
    with pytest.raises(TypeError, match="end must be a datetime"):
        nivis.id_range(TWEETED, date(2026, 1, 1))
    with pytest.raises(ValueError, match="ends before it starts"):
        nivis.id_range(TWEETED, TWEETED - MILLISECOND)


def test_text_forms():
    assert nivis.to_text(nivis.from_text("0AXS476XSZ43M", "base32"), "hex") == "05772439bb9f9074"
    for format in ["decimal", "padded", "hex", "base32", "base62", "binary"]:
        assert nivis.from_text(nivis.to_text(TWEET, format), format) == TWEET
    with pytest.raises(nivis.InvalidIdError, match="not one of its digits"):
        nivis.from_text("12x", "decimal")
    with pytest.raises(nivis.ConfigError, match="base62"):
        nivis.to_text(TWEET, "octal")


def test_public_numbers():
    keys = nivis.Keyring("1b1a1918131211100b0a090803020100")
    number = keys.conceal(TWEET)
    assert len(number) == 14 and keys.reveal(number.lower()) == TWEET
    with pytest.raises(nivis.InvalidIdError):
        keys.reveal(number[:-1])
    with pytest.raises(nivis.ConfigError, match="32 hex digits"):
        nivis.Keyring("secret")


@pytest.mark.parametrize("call", [nivis.decode, lambda id: nivis.to_text(id, "hex")])
def test_only_an_int_in_range_is_an_id(call):
    for number in (-1, 2**63, -(10**5000)):
        with pytest.raises(nivis.InvalidIdError):
            call(number)
    for other in (float(TWEET), str(TWEET), None):
        with pytest.raises(TypeError):
            call(other)


def test_decoding_ignores_a_bad_store(monkeypatch):
    monkeypatch.setenv("NIVIS_STORE", "redis.default\udcff")
    monkeypatch.setenv("NIVIS_LAYOUT", "twitter")
    assert nivis.decode(TWEET).time == TWEETED


def test_a_text_must_be_a_str():
    keys = nivis.Keyring("1b1a1918131211100b0a090803020100")
    for call in (nivis.Keyring, keys.reveal, lambda it: nivis.from_text(it, "hex")):
        with pytest.raises(TypeError, match="must be a str"):
            call(b"12")
