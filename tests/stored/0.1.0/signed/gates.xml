<?xml version='1.0' encoding='utf-8'?>
<gating:Gating-ML xmlns:gating="http://www.isac-net.org/std/Gating-ML/v2.0/gating" xmlns:transforms="http://www.isac-net.org/std/Gating-ML/v2.0/transformations" xmlns:data-type="http://www.isac-net.org/std/Gating-ML/v2.0/datatypes">
  <gating:PolygonGate gating:id="Single_cells">
    <data-type:custom_info>
      <name>Single cells</name>
    </data-type:custom_info>
    <gating:dimension gating:compensation-ref="uncompensated" gating:transformation-ref="transformation·1">
      <data-type:fcs-dimension data-type:name="FSC-A" />
    </gating:dimension>
    <gating:dimension gating:compensation-ref="uncompensated" gating:transformation-ref="transformation·1">
      <data-type:fcs-dimension data-type:name="FSC-H" />
    </gating:dimension>
    <gating:vertex>
      <gating:coordinate data-type:value="0.12" />
      <gating:coordinate data-type:value="0.07" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.12" />
      <gating:coordinate data-type:value="0.13" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.9" />
      <gating:coordinate data-type:value="0.85" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.9" />
      <gating:coordinate data-type:value="0.62" />
    </gating:vertex>
  </gating:PolygonGate>
  <transforms:transformation transforms:id="transformation·1">
    <transforms:flin transforms:T="262144" transforms:A="0" />
  </transforms:transformation>
  <gating:PolygonGate gating:id="CD19_" gating:parent_id="Single_cells">
    <data-type:custom_info>
      <name>CD19+</name>
    </data-type:custom_info>
    <gating:dimension gating:compensation-ref="FCS" gating:transformation-ref="transformation·2">
      <data-type:custom_info>
        <marker>CD19</marker>
      </data-type:custom_info>
      <data-type:fcs-dimension data-type:name="APC-A" />
    </gating:dimension>
    <gating:dimension gating:compensation-ref="uncompensated" gating:transformation-ref="transformation·1">
      <data-type:fcs-dimension data-type:name="SSC-A" />
    </gating:dimension>
    <gating:vertex>
      <gating:coordinate data-type:value="0.45" />
      <gating:coordinate data-type:value="0.01" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.45" />
      <gating:coordinate data-type:value="0.2" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.7" />
      <gating:coordinate data-type:value="0.36" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.9" />
      <gating:coordinate data-type:value="0.33" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.9" />
      <gating:coordinate data-type:value="0.01" />
    </gating:vertex>
  </gating:PolygonGate>
  <transforms:transformation transforms:id="transformation·2">
    <transforms:logicle transforms:T="262144" transforms:W="0.6" transforms:M="4.5" transforms:A="0" />
  </transforms:transformation>
  <gating:PolygonGate gating:id="Mature_B" gating:parent_id="CD19_">
    <data-type:custom_info>
      <name>Mature B</name>
    </data-type:custom_info>
    <gating:dimension gating:compensation-ref="FCS" gating:transformation-ref="transformation·2">
      <data-type:custom_info>
        <marker>CD45</marker>
      </data-type:custom_info>
      <data-type:fcs-dimension data-type:name="PerCP-A" />
    </gating:dimension>
    <gating:dimension gating:compensation-ref="FCS" gating:transformation-ref="transformation·2">
      <data-type:custom_info>
        <marker>CD10</marker>
      </data-type:custom_info>
      <data-type:fcs-dimension data-type:name="PE-A" />
    </gating:dimension>
    <gating:vertex>
      <gating:coordinate data-type:value="0.6" />
      <gating:coordinate data-type:value="0.02" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.6" />
      <gating:coordinate data-type:value="0.38" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.92" />
      <gating:coordinate data-type:value="0.38" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.92" />
      <gating:coordinate data-type:value="0.02" />
    </gating:vertex>
  </gating:PolygonGate>
  <gating:PolygonGate gating:id="Blasts" gating:parent_id="CD19_">
    <data-type:custom_info>
      <name>Blasts</name>
    </data-type:custom_info>
    <gating:dimension gating:compensation-ref="FCS" gating:transformation-ref="transformation·2">
      <data-type:custom_info>
        <marker>CD45</marker>
      </data-type:custom_info>
      <data-type:fcs-dimension data-type:name="PerCP-A" />
    </gating:dimension>
    <gating:dimension gating:compensation-ref="FCS" gating:transformation-ref="transformation·2">
      <data-type:custom_info>
        <marker>CD10</marker>
      </data-type:custom_info>
      <data-type:fcs-dimension data-type:name="PE-A" />
    </gating:dimension>
    <gating:vertex>
      <gating:coordinate data-type:value="0.25" />
      <gating:coordinate data-type:value="0.58" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.25" />
      <gating:coordinate data-type:value="0.9" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.55" />
      <gating:coordinate data-type:value="0.92" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.64" />
      <gating:coordinate data-type:value="0.76" />
    </gating:vertex>
    <gating:vertex>
      <gating:coordinate data-type:value="0.55" />
      <gating:coordinate data-type:value="0.58" />
    </gating:vertex>
  </gating:PolygonGate>
</gating:Gating-ML>