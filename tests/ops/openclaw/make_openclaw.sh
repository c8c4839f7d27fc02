#!/bin/sh
# Has the real OpenClaw make an installation in $HOME, with one scheduled job.
# Run it in new network and PID namespaces: nothing leaves the machine, and the gateway ends with this script.
set -eu
ip link set lo up
mkdir "$HOME/.openclaw"
cat > "$HOME/.openclaw/openclaw.json" <<JSON
{"update": {"checkOnStart": false}, "telemetry": {"enabled": false}, "models": {"catalogRefresh": {"enabled": false}},
 "logging": {"file": "$HOME/openclaw.log"}}
JSON
openclaw onboard --non-interactive --accept-risk --skip-health --mode local --auth-choice custom-api-key \
    --custom-base-url http://127.0.0.1:9/v1 --custom-model-id some-model --custom-provider-id local \
    --custom-api-key "$MODEL_SECRET" --gateway-bind loopback --gateway-auth token --gateway-token "$GATEWAY_SECRET"
echo "Never discount." >> "$HOME/.openclaw/workspace/SOUL.md"
openclaw gateway run &
until node -e 'fetch("http://127.0.0.1:18789/readyz").then(r => process.exit(+!r.ok), () => process.exit(1))'; do
    sleep 2
done
openclaw cron add --name books --cron "0 9 * * 1-5" --tz Europe/Berlin --session isolated --message "Do the books." --no-deliver
