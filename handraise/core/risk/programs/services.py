"""Clients of clouds, clusters, containers and hosted services: `tool [noun...] verb`."""

import re
from itertools import takewhile

from handraise.core.risk import own
from handraise.core.risk.invocation import Invocation, Rules
from handraise.core.risk.names import DEPLOYS_TO_PRODUCTION, DESTROYS, READS_SECRETS, name_risk
from handraise.core.risk.options import Options
from handraise.core.risk.programs.scripts import PUBLISHES, argument_risk
from handraise.core.risk.sql import looks_like_sql, sql_risk
from handraise.core.risk.tiers import READS, RUNS, Risk, high, words, worst
from handraise.core.risk.web import request_risk

_VALUED = """
    -n --namespace --context --kube-context --kubeconfig --cluster --profile --region --project --zone --account -o
    --output --query --endpoint-url -R --repo -a --app -f --file --filename -l --selector -c --container -g
    --resource-group --name --title --body -t -b -m --message --format --stack -s -chdir --env --stage --color"""
_LOOKING = words("""
    get list ls describe show view status logs log top explain version diff plan preview validate lint template fmt
    output history search info inspect whoami ps events checks watch wait graph providers synth api-resources
    kustomize cluster-info current-context get-contexts can-i head read tail help doctor browse scan query""")
_GROUPS = words("logs events patch-jobs patch-deployments import-jobs scan-configs restore-plans")
"""Words that look like verbs, and are groups of commands where a verb follows."""
_LOCAL = words("init dev build serve start emulators local test checkout clone download pull port-forward dependency")
_CHANGING = words("""
    apply create delete destroy deploy up down install upgrade uninstall rm rb mv cp sync set edit patch update put add
    remove scale restart rollback undo drain cordon taint label annotate replace exec merge close comment review
    publish push upload cancel rerun import unset promote purge reset stop run""")
_IRREPLACEABLE = words("""
    namespace namespaces ns pv pvc repo project projects cluster clusters bucket buckets db database databases instance
    instances table stack group volume apps app rb all pg""")
_SECRETS = words("secret secrets token password credentials")
_DEPLOYERS = words("kubectl oc helm terraform tofu terragrunt pulumi cdk vercel netlify fly flyctl serverless sls sam")
_CHANGES = high("change", "Changes a cloud or hosted service")
_DEPLOYS = high("deploy", "Deploys, or changes running infrastructure")
_DELETES = high("delete", "Deletes something in a cloud or hosted service")


def _service(cmd: Invocation) -> Risk:
    args, inner = _split(cmd.args)
    options = Options(args, _VALUED)
    leading = options.operands[: 8 if cmd.program == "az" else 5]
    path = [word.lower() for word in leading if re.fullmatch(r"[\w:-]+", word)]
    if any(re.fullmatch(r"--dry-?run(=(client|server|true))?", arg) for arg in args):
        return READS
    if args[-1:] == ["--help"] and not any(arg.startswith("-") for arg in args[:-1]) and not inner:
        return READS
    risks = [_action_risk(cmd, path, options), cmd.inner(inner) if "exec" in path else None]
    if "sql" in path or cmd.program in ("bq", "wrangler"):
        # An option such as `--instance=main` is not a comment in SQL.
        texts = [re.sub(r"^--[\w-]++(=|$)", "", arg) for arg in args]
        risks += map(sql_risk, filter(looks_like_sql, texts))
    files = [arg for arg in args if " " not in arg and arg not in options.values("--kubeconfig")]
    return worst([*map(cmd.in_production, filter(None, risks)), argument_risk(cmd, files)])


def _split(args: list[str]) -> tuple[list[str], list[str]]:
    end = args.index("--") if "--" in args else len(args)
    return args[:end], args[end + 1 :]


def _verb(program: str, path: list[str], leading: int) -> str:
    """`leading` is how many words of the path come before the first option."""
    if program in ("aws", "gcloud", "az", "doctl", "gh", "glab"):
        # `aws deploy list-applications`, `gcloud run services list`: the first word names a service.
        first = 1 + (path[:1] in (["alpha"], ["beta"]))
        if len(path) > first and path[0] not in ("search", "browse", "help"):
            path, leading = path[first:], leading - first
        if program == "az" and leading > 0:  # It takes names only as options, so its verb comes last.
            path = path[leading - 1 :]
    verbs = [word if word in _LOOKING else _first_verb(re.split("[-:]", word)) for word in path]
    if program in ("gcloud", "doctl"):  # `gcloud logging logs delete`
        verbs = [verb for verb, word in zip(verbs, path, strict=True) if word not in _GROUPS] + verbs
    return next(filter(None, verbs), "")


def _first_verb(parts: list[str]) -> str:
    return next((part for part in parts if part in _LOOKING or part in _CHANGING or part == "terminate"), "")


def _action_risk(cmd: Invocation, path: list[str], options: Options) -> Risk:
    # In `netlify deploy:list`, what comes before the colon is a group.
    ungrouped = [word.rpartition(":")[2] if word.rpartition(":")[2] in _LOOKING else word for word in path]
    verb = _verb(cmd.program, ungrouped, len(list(takewhile(lambda arg: arg[:1] != "-", cmd.args))))
    parts = [part for word in path for part in ([word] if word in _LOOKING else re.split("[-:]", word))]
    nouns = set(parts)
    only_names = cmd.program == "kubectl" and not options.has("-o", "--output")
    if nouns & _SECRETS and "policy" not in nouns and verb in ("", "get", "show", "view", "read") and not only_names:
        return READS_SECRETS
    if verb in _LOOKING or (cmd.program == "aws" and "".join(path[1:2]).startswith("filter-")):
        return READS_SECRETS if options.has("--with-decryption") else READS
    if cmd.program in ("heroku", "fly", "flyctl") and path in (["releases"], ["apps"], ["domains"], ["addons"]):
        return READS  # With no verb, a group lists its members.
    if verb in ("destroy", "terminate", "purge") or "-destroy" in cmd.args:
        return DESTROYS
    if verb in ("delete", "rm", "rb", "remove", "uninstall", "reset", "down"):
        whole = nouns & _IRREPLACEABLE or options.has("--all", "--recursive", "-A", "-r")
        return DESTROYS if whole else _DELETES
    copies = verb in ("cp", "sync") and cmd.program not in ("argocd", "gh", "glab")
    if copies and "://" not in options.operands[-1] and not options.has("--delete"):
        return cmd.places.writing(options.operands[-1])
    is_local = nouns & _LOCAL or (not path and cmd.program != "vercel")
    if not verb and is_local and not nouns & {"instances", "ec2", "vm"}:
        return RUNS
    if cmd.program == "helm" and parts[0] in ("repo", "dependency", "dep", "package", "create"):
        return RUNS
    if cmd.program == "stripe" and (named := name_risk([verb, *parts])) and named.kind == "pay":
        return named
    if cmd.program in _DEPLOYERS or verb in ("deploy", "up", "promote", "rollback"):
        return _DEPLOYS
    return _CHANGES


def _gh(cmd: Invocation) -> Risk:
    if cmd.args[:1] != ["api"]:
        risk = _service(cmd)
        posts = risk is _CHANGES or (risk is DEPLOYS_TO_PRODUCTION and cmd.args[0] in ("pr", "issue", "mr"))
        return high("publish", "Posts or changes something that others see") if posts else risk
    options = Options(cmd.args[1:], "-X --method -f -F --field --raw-field --input -H -q --jq")
    fields = options.values("-f", "-F", "--field", "--raw-field", "--input")
    queries = options.first == "graphql" and not options.has("--input") and not re.search("mutation|=@", str(fields))
    method = options.last("-X", "--method", default="POST" if fields and not queries else "GET")
    return request_risk(method, options.first, cmd.places)


_DOCKER = """
    -f --file -p --project-name --publish --profile --env-file -H --host --context -c -e --env -v --volume --mount -w
    --workdir -u --user --name --network --entrypoint --platform -l --label -m --memory --cpus --add-host --restart"""
_DOCKER_GROUPS = words("compose container image volume network system buildx builder stack service")


def _docker(cmd: Invocation) -> Risk:
    operands = Options(cmd.args, _DOCKER, stop=True).operands
    group = "compose" if cmd.program.endswith("compose") else ""
    if operands and operands[0] in _DOCKER_GROUPS:
        group, operands = operands[0], Options(operands[1:], _DOCKER, stop=True).operands
    verb, *args = operands or ["help"]
    if verb in ("run", "exec"):
        options = Options(args, _DOCKER, stop=True)
        mounts = [re.sub(r".*(src|source)=", "", each[:1000]) for each in options.values("-v", "--volume", "--mount")]
        sources = [re.split("[:,]", mount)[0] for mount in mounts if mount.startswith(("/", "~", ".")) or "=" in mount]
        escapes = options.has("--privileged") or any(cmd.places.writing(path).consequential for path in sources)
        risks = [high("run", "Gives a container the run of this machine") if escapes else RUNS]
        command = options.values("--entrypoint") + options.operands[1:]
        return worst([*map(cmd.places.touching, sources), cmd.inner(command), *risks])
    options = Options(args)
    if verb == "push" or options.has("--push"):
        return PUBLISHES
    removes_volumes = verb in ("rm", "remove") and group == "volume"
    if verb == "prune" or removes_volumes or (verb == "down" and options.has("-v", "--volumes")):
        return high("delete", "Deletes volumes, or everything that is not in use")
    if verb in ("stop", "kill", "rm", "pause") and any("handraise" in arg or "temporal" in arg for arg in args):
        return own.CLI
    if verb in ("rm", "rmi", "kill"):
        return high("delete", "Removes containers or images")
    if group in ("stack", "service") and verb not in _LOOKING:
        return cmd.in_production(_DEPLOYS)
    if verb == "login":
        return high("secret", "Sends credentials to a registry")
    return READS if verb in _LOOKING or verb == "images" else worst([RUNS, *map(cmd.places.touching, options.operands)])


def _ansible(cmd: Invocation) -> Risk:
    looks = Options(cmd.args).has("--check", "--syntax-check", "--list-hosts", "--list-tasks")
    return READS if looks else cmd.in_production(_DEPLOYS)


def _temporal(cmd: Invocation) -> Risk:
    """With no address, it talks to the server on the usual port, which is ours."""
    elsewhere = Options(cmd.args, "--address").has("--address")
    return _service(cmd) if elsewhere else own.SERVICE


RULES: Rules = {
    " ".join(_DEPLOYERS): _service,
    "aws gcloud gsutil bq az doctl heroku firebase wrangler railway supabase stripe eksctl argocd flux": _service,
    "rclone s3cmd twilio eb kamal": _service,
    "gh glab": _gh,
    "docker podman nerdctl docker-compose podman-compose": _docker,
    "ansible ansible-playbook": _ansible,
    "temporal tctl": _temporal,
}
