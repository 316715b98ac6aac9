<?xml version="1.0" encoding="UTF-8"?>
<FindBugsFilter>
  <!-- The field only keeps its object alive. -->
  <Match>
    <Field name="snapshotHooks"/>
    <Bug pattern="URF_UNREAD_FIELD"/>
  </Match>
  <!-- Each value in these statements is a hexadecimal literal. -->
  <Match>
    <Class name="nivis.MySql"/>
    <Bug code="SQL"/>
  </Match>
  <!-- Only one thread raises the ceiling. -->
  <Match>
    <Class name="nivis.Word"/>
    <Method name="raise"/>
    <Bug pattern="AT_NONATOMIC_OPERATIONS_ON_SHARED_VARIABLE"/>
  </Match>
</FindBugsFilter>
