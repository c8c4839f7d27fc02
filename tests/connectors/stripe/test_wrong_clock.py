from datetime import timedelta


def test_a_jump_of_the_clock_clears_no_earnings_and_hides_no_payment(shop):
    url = shop.link()
    shop.stripe.pay(url, "first@client.example")
    shop.sync()
    shop.later(days=5)
    shop.lab.tick()
    before = shop.available()
    shop.lab.clock.advance(timedelta(days=400))
    shop.sync()
    assert shop.available() == before
    shop.lab.clock.advance(timedelta(days=-400))
    shop.stripe.pay(url, "second@client.example")
    shop.lab.pass_time(hours=1)
    assert len(shop.lab.events("order.placed")) == 2
