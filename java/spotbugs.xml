<?xml version="1.0" encoding="UTF-8"?>
<FindBugsFilter>
  <!-- The field only keeps its object alive. -->
  <Match>
    <Field name="snapshotHooks"/>
    <Bug pattern="URF_UNREAD_FIELD"/>
  </Match>
</FindBugsFilter>
