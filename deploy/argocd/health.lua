-- Argo CD's health check for ChartRelease, IstioCNI and custom kinds. Argo CD passes the resource as `obj`.
-- luacheck: read globals obj

local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "waiting for Evenkeel to see this generation" }
end

local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end
local ready = conditions.Ready or {}

-- Reconciling is also true while a failure is retried. These reasons are no failure.
local waits = { Progressing = true, DependencyNotReady = true, OperationInProgress = true, ApiUnavailable = true }

local health = "Degraded"
if obj.kind == "ChartRelease" and obj.spec.suspend then
  health = "Suspended"
elseif ready.status == "True" then
  health = "Healthy"
elseif (conditions.Healthy or {}).status == "False" then
  return { status = health, message = conditions.Healthy.message }
elseif (conditions.Reconciled or {}).status == "False" and not (conditions.Reconciling or conditions.Stalled) then
  -- The spec waits for a person: for an approval, for a window, or for a suspension to end.
  health = "Suspended"
elseif conditions.Reconciling and waits[conditions.Reconciling.reason] then
  health = "Progressing"
end
local news = ready.status == "True" and (conditions.Held or conditions.UpgradePending) or ready
return { status = health, message = news.message }
