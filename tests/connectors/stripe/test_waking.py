from solvent.books import orders


def test_an_approved_link_wakes_the_agent_and_an_approved_refund_does_not(shop):
    lab = shop.lab
    shop.stripe.pay(shop.link(), "buyer@client.example")
    shop.sync()
    refund = lab.act("pay.refund", order=1, reason="It cannot be made.")
    lab.wake()
    before = len(lab.events("agent.woken"))
    lab.cli("approve", refund.id, "20")
    assert (orders.open_orders(shop.venture), len(lab.events("agent.woken"))) == ([], before)
    lab.edit('[policy]\n"pay.link" = "ask"')
    lab.cli("approve", lab.act("pay.link", name="Second report", amount=7).id)
    assert len(lab.events("agent.woken")) == before + 1
