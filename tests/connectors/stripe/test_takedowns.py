def test_a_link_deactivated_at_stripe_is_noticed_once_and_offered_no_more(shop):
    dead, kept = shop.link(20), shop.link(35, "Quarterly audit")
    next(link for link in shop.stripe.all("payment_link") if link["url"] == dead)["active"] = False
    shop.lab.pass_time(hours=13)
    listed = shop.lab.act("pay.links").text
    assert kept in listed and dead not in listed
    assert sum("deactivated at Stripe" in alert for alert in shop.lab.alerts()) == 1
    assert "deactivated at Stripe" in shop.lab.cli("brief").stdout
